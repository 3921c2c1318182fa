// The backfill reservation: capacity at a future time, for one waiting ask or gang.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <optional>

#include "allocator/accounting/quota_checker.h"
#include "allocator/store/task_timeline.h"

namespace allot {

// The asks that each agent is to take, by agent slot.
using AsksByAgent = absl::btree_map<uint32_t, absl::InlinedVector<Task*, 1>>;

struct BackfillReservation {
  bool is_promise() const { return basis == TimeBasis::kTimeLimit; }

  AskGroup* group = nullptr;
  TimeBasis basis = TimeBasis::kTimeLimit;
  bool is_overdue = false;  // otherwise the group was only first in the fair order
  Time start_time{0};
  // One way in which the group fits at the start time. Backfilling may replace it with another.
  AsksByAgent witness;
  // The agents that may have more capacity at the start time than they have now.
  absl::btree_set<uint32_t> spare_slots;
  bool is_homogeneous = false;    // all its asks are of one class
  bool has_domain_rules = false;  // its fit on one agent depends on other agents
  // The group's quota bounds at the start time. Each allows what the group leaves of it.
  std::vector<QuotaBound> quota_slack;
  uint64_t capacity_epoch = 0;  // in which it was planned; 0 if it must be planned again
  Time review_time = kNever;    // when it must be planned again
  // An upper bound on the requests that the last cycle rejected because of it.
  ResourceVector blocked_demand;
};

class ReservationStore {
 public:
  ReservationStore(ClusterState& state, const TaskTimeline& timeline)
      : state_(state), timeline_(timeline) {}

  // Null if there is no reservation.
  BackfillReservation* get() { return reservation_ ? &*reservation_ : nullptr; }
  const BackfillReservation* get() const { return reservation_ ? &*reservation_ : nullptr; }
  bool has_overdue() const { return reservation_ && reservation_->is_overdue; }

  void Set(std::optional<BackfillReservation> reservation) {
    reservation_ = std::move(reservation);
  }
  void RemoveIfOwnedBy(const AskGroup& group) {
    if (reservation_ && reservation_->group == &group) Set(std::nullopt);
  }
  // Replaces entries of the witness. An empty list removes the entry.
  void UpdateWitness(const AsksByAgent& changes);
  // Call it when capacity is taken regardless of the reservation.
  void MarkStale() {
    if (reservation_) reservation_->capacity_epoch = 0;
  }
  // Call it when `agent` may have gained capacity at the start time.
  void MarkSpare(const Agent& agent) {
    if (reservation_) reservation_->spare_slots.insert(agent.slot);
  }

  // Records that the current cycle rejected `group` because of the reservation.
  void AddBlocked(const AskGroup& group);

  // The next four require a reservation, and are for a grant that outlasts its start time.
  // Whether `agent` keeps enough scalars for its part of the witness if `amounts` are granted.
  bool HasSpareCapacity(const Agent& agent, const ResourceVector& amounts) const;
  // A grant that serves a guarantee uses no headroom.
  bool HasSpareQuota(std::span<const Allocation> grants, bool uses_headroom) const;
  // Whether `grant` would delay the start, if the witness stays as it is.
  bool WouldDelay(const Allocation& grant, bool uses_headroom) const {
    return !HasSpareCapacity(*grant.agent, SumScalars(grant.resources, kExemptFromQuota)) ||
           !HasSpareQuota({&grant, 1}, uses_headroom);
  }
  void ConsumeQuota(const Allocation& grant);

  Time next_deadline() const { return reservation_ ? reservation_->review_time : kNever; }
  void Expire();

 private:
  ClusterState& state_;
  const TaskTimeline& timeline_;
  std::optional<BackfillReservation> reservation_;
};

}  // namespace allot
