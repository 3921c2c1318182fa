// The waiting asks, in groups that are the leaves of the fair order.
#pragma once

#include <tuple>

#include "allocator/accounting/usage_tracker.h"
#include "allocator/store/blocked_groups.h"

namespace allot {

class GroupSkipSet;

class PendingQueue {
 public:
  PendingQueue(ClusterState& state, UsageTracker& usage) : state_(state), usage_(usage) {}

  size_t size() const { return size_; }
  RefPtr<ResourceRequest> InternRequest(SparseResourceVector amounts);
  RefPtr<AskClass> InternAskClass(const RefPtr<ResourceRequest>& request,
                                  const RoleMembership& membership, const TaskRules* rules,
                                  Duration time_limit);
  // Sets the class of an ask that is in no group, and recompiles its rules for the current
  // subscription.
  void SetAskClass(Task& ask, const RefPtr<ResourceRequest>& request);
  const InternTable<AskClass>& ask_classes() const { return ask_classes_; }

  // In the next six, the affected groups must have no nomination. `asks` differ only in their ids.
  void Add(std::span<Task* const> asks);
  void Remove(Task& ask);
  void Resize(Task& ask, const RefPtr<ResourceRequest>& request);
  // For an ask of an elastic gang. `destination` is its gang's `waiting` or `surplus`.
  void MoveToGangGroup(Task& ask, AskGroup*& destination);
  void MoveToOrdinaryGroup(Task& ask);
  // Forgets what is known about whether `group` fits, and recomputes its demand.
  void Refresh(AskGroup& group) { RefreshGroup(group, group.head()); }
  // Returns an atomic group with the asks of the next placement of `group`.
  AskGroup& SplitHeadIntoGroup(AskGroup& group);

  // Recomputes the group's key, demand mask and timer. Call it after a change of its nomination.
  void UpdateDemandMask(AskGroup& group);
  // Call it after a change of the membership's selector, or of its framework's activation.
  void UpdateGroups(RoleMembership& membership);
  // Call it after a sample was added to the history of `membership`.
  void MarkEstimatesStale(RoleMembership& membership) {
    if (!membership.groups.empty()) stale_memberships_.Add(&membership);
  }
  void RefreshEstimates();

  // Hides `group` from placement until its cause may have gone.
  void Block(AskGroup& group, BlockCause cause);
  // Call it after an allocation of `membership` was removed.
  void UnblockLimitedWith(const RoleMembership& membership) {
    if (blocked_.empty()) return;
    blocked_.RemoveLimitedWith(membership, [&](AskGroup& group) { UpdateDemandMask(group); });
  }
  // Call it after a limit on `role` has changed. Null means all causes.
  void UnblockByRole(const Role* role);
  // Call it before a traversal of the fair order.
  void UnblockIfTotalsChanged();

  // The time from which an ask may preempt or hold, or kNever.
  Time GetPreemptionTime(Time submit_time) const;
  Time GetOverdueTime(const AskGroup& group) const {
    return std::min(GetHoldTime(group), GetEstimatedHoldTime(group));
  }
  // Under `hold_after=auto`, the groups without a nomination that are past their overdue time,
  // by that time.
  using OverdueKey = std::pair<Time, uint64_t>;
  const absl::btree_map<OverdueKey, AskGroup*>& overdue_groups() const { return overdue_groups_; }

  Time next_deadline() const { return timers_.next_deadline(); }
  // A group whose timer has expired, or null. The caller must call UpdateDemandMask().
  AskGroup* PopDue() { return timers_.PopDue(state_.now); }

 private:
  friend class GroupSkipSet;
  using GroupKey = std::tuple<const RoleMembership*, const AskClass*, const TaskRules*, const Gang*,
                              int32_t, int>;
  static GroupKey GetKey(const Task& ask) {
    const int flags =
        (ask.is_preemptible ? 1 : 0) | (ask.is_non_preemptible ? 2 : 0) | (ask.may_preempt ? 4 : 0);
    return {ask.membership, ask.ask_class.get(), ask.rules.get(), ask.gang, ask.priority, flags};
  }

  // When `group` may hold as the fair order reaches it, and when it enters overdue_groups().
  Time GetHoldTime(const AskGroup& group) const;
  Time GetEstimatedHoldTime(const AskGroup& group) const;
  void SetOverdueKey(AskGroup& group, OverdueKey key);
  // Estimates from the current history, but keeps the overdue time.
  void UpdateEstimate(AskGroup& group) const;
  AskGroup& GetOrCreateGroup(const Task& ask);
  AskGroup& CreateGroup(RoleMembership& membership, bool is_atomic);
  void LeaveGroup(Task& ask);
  void JoinGroup(Task& ask, AskGroup& group);
  void AddToGroup(Task& ask, AskGroup& group);
  void RemoveFromGroup(Task& ask);
  // Call it after `changed_ask` has entered or left `group`. Deletes the group if it is empty.
  void RefreshGroup(AskGroup& group, const Task& changed_ask);

  ClusterState& state_;
  UsageTracker& usage_;
  InternTable<ResourceRequest> requests_;
  InternTable<AskClass> ask_classes_;
  absl::flat_hash_map<GroupKey, AskGroup*> non_atomic_groups_;
  TimerQueue<AskGroup, &AskGroup::timer> timers_;
  absl::btree_map<OverdueKey, AskGroup*> overdue_groups_;
  IndexedSet<RoleMembership, &RoleMembership::estimate_hook> stale_memberships_;
  BlockedGroups blocked_;
  uint64_t totals_version_ = 0;  // AgentTable's, when all groups were last unblocked
  GroupSkipSet* skip_set_ = nullptr;
  size_t size_ = 0;
};

// Hides groups from traversals of the fair order, until Clear() or its destruction. At most one
// exists at a time.
class GroupSkipSet {
 public:
  explicit GroupSkipSet(PendingQueue& pending);
  GroupSkipSet(const GroupSkipSet&) = delete;
  GroupSkipSet& operator=(const GroupSkipSet&) = delete;
  ~GroupSkipSet();

  size_t size() const { return groups_.size(); }
  void Add(AskGroup& group);
  void Clear();

 private:
  friend class PendingQueue;
  PendingQueue& pending_;
  IndexedSet<AskGroup, &AskGroup::skip_hook> groups_;
};

// How long a hold of `group` lasts while nothing is freed on its agents.
Duration GetHoldTimeout(const AskGroup& group);
Time GetExpiryTime(const AskGroup& group);

}  // namespace allot
