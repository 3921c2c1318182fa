// The nominations of waiting asks, from holds and from preemption. A nominated ask counts as placed
// for all other grants, and capacity that is freed on its agents goes to it first.
#pragma once

#include <allot/reports.h>

#include <vector>

#include "allocator/accounting/quota_checker.h"
#include "allocator/store/eviction_store.h"
#include "allocator/store/pending_queue.h"
#include "allocator/store/reservation_store.h"

namespace allot {

class NominationStore {
 public:
  NominationStore(ClusterState& state, UsageTracker& usage, PendingQueue& pending,
                  ReservationStore& reservations, Effects& effects)
      : state_(state),
        usage_(usage),
        pending_(pending),
        reservations_(reservations),
        effects_(effects) {}

  // Nominates `plan` for the next placement of `group`. Returns the group that has the nomination.
  AskGroup& Add(Nomination::Type type, AskGroup& group, const PlacementPlan& plan);
  // The next three do nothing if there is no nomination. Remove() also ends a backfill reservation.
  void Remove(AskGroup& group) {
    RemoveAndAnnounce(group, [](const Task&) { return true; });
  }
  void RemoveAllOn(Agent& agent);
  void RemoveAllOf(RoleMembership& membership);
  // Remove(), for when some of the asks stop waiting.
  void RemoveAndAnnounce(AskGroup& group, absl::FunctionRef<bool(const Task&)> keeps_waiting);
  // Remove(), for a higher priority of the same role membership.
  void Displace(AskGroup& preemptor) {
    ++preemptor.displacement_count;
    Remove(preemptor);
  }
  // Removes the nominations that count on `victim`, which will not end.
  void RemoveAllAwaiting(Task& victim);
  // Removes the holds whose asks would exceed their quota even on an empty cluster.
  void RemoveHoldsAboveQuota(const QuotaChecker& quota);

  void AwaitVictim(AskGroup& preemptor, Task& victim);
  // Call it after an offer or a task has released resources.
  void HandleRelease(const Allocation& released) {
    Agent& agent = *released.agent;
    pending_.UnblockLimitedWith(*released.membership);
    reservations_.MarkSpare(agent);
    if (!agent.nominated_allocations.empty()) NotifyNominations(agent);
  }
  void HandleVictimEnd(Task& victim);

  // A preemptor is due if it may be placeable now. TakeDue() returns the oldest first.
  void MarkDue(AskGroup& preemptor) { due_preemptors_.Add(&preemptor); }
  bool IsDue(const AskGroup& preemptor) const { return due_preemptors_.Has(preemptor); }
  std::vector<AskGroup*> TakeDue();

  // Processes the groups' expired timers.
  void Expire();

  const auto& holds() const { return holds_; }
  // The preemptors whose victims have not ended within the eviction timeout.
  const auto& expired_preemptors() const { return expired_preemptors_; }
  // The role memberships that have nominated preemptors.
  const auto& preempting_memberships() const { return preempting_memberships_; }

 private:
  void NotifyNominations(Agent& agent);

  ClusterState& state_;
  UsageTracker& usage_;
  PendingQueue& pending_;
  ReservationStore& reservations_;
  Effects& effects_;
  IndexedSet<AskGroup, &AskGroup::hold_hook> holds_;
  IndexedSet<AskGroup, &AskGroup::hold_hook> expired_preemptors_;
  IndexedSet<RoleMembership, &RoleMembership::preempting_hook> preempting_memberships_;
  absl::flat_hash_map<Task*, absl::flat_hash_set<AskGroup*>> preemptors_by_victim_;
  IndexedSet<AskGroup, &AskGroup::due_hook> due_preemptors_;
};

// The mode in which a hold is checked against quota. Other nominations count, as two holds under
// one limit would otherwise block each other.
inline QuotaMode GetHoldQuotaMode(const AskGroup& group) {
  return {.is_borrowing = MayBorrow(group), .on_empty_cluster = true};
}

}  // namespace allot
