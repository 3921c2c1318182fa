// The running tasks that may be preempted, in eviction order, and those that have been evicted.
#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/node_hash_map.h>

#include "allocator/accounting/usage_tracker.h"

namespace allot {

// Lower priority first, and then the task that started later.
struct ByEvictionOrder {
  bool operator()(const Task* left, const Task* right) const {
    if (left->priority != right->priority) return left->priority < right->priority;
    return left->sequence_number > right->sequence_number;
  }
};
using TaskSet = absl::btree_set<Task*, ByEvictionOrder>;

// Tasks of one role that are neither evicted nor protected.
struct CandidateSet {
  void Add(Task& task);
  void Remove(Task& task);

  const Role* role = nullptr;
  TaskSet tasks;
  ResourceVector min_size;  // a lower bound on what each task consumes of its role's quota
  int64_t loan_count = 0;
};

// Whether `task` is within `min_runtime`, or its eviction was refused recently.
inline bool IsProtected(const Task& task) {
  return !task.is_victim && task.eviction_timer.due != kNever;
}

class EvictionStore {
 public:
  // How long a victim counts as gone, a preemptor waits for it, and a refusal protects it.
  static constexpr Duration kEvictionTimeout = std::chrono::minutes(10);

  EvictionStore(ClusterState& state, UsageTracker& usage);

  // Call these two after a task has started, and before it stops.
  void HandleStart(Task& task) {
    if (task.is_preemptible || tracks_priorities_) {
      Protect(task, task.start_time + state_.options.min_runtime);
    }
  }
  void HandleStop(Task& task);
  // Call it after the resources of `task` have changed.
  void HandleResize(Task& task);

  void AddVictim(Task& task);
  // `victim` will not end, so it is an ordinary task again, and protected.
  void RemoveVictim(Task& victim);
  // The evicted tasks that are still running.
  const TaskSet& victims() const { return victims_; }

  // The preemptible tasks, for each role that has any. In no particular order.
  const auto& preemptible_by_role() const { return by_role_; }
  // The tasks of `membership`, preemptible or not. Null without the priority policy, or if none.
  const CandidateSet* FindPriorityCandidates(const RoleMembership& membership) const;

  Time next_deadline() const { return timers_.next_deadline(); }
  // Ends the protections, and the time for which victims count as gone, that are due.
  void Expire();

 private:
  // Makes `task` a candidate from `end_time` on.
  void Protect(Task& task, Time end_time);
  void AddCandidate(Task& task);
  void RemoveCandidate(Task& task);

  ClusterState& state_;
  UsageTracker& usage_;
  const bool tracks_priorities_;
  absl::node_hash_map<const Role*, CandidateSet> by_role_;
  absl::node_hash_map<const RoleMembership*, CandidateSet> by_membership_;
  TaskSet victims_;
  TimerQueue<Task, &Task::eviction_timer> timers_;
};

inline bool HasPolicy(const Options& options, PreemptionPolicy policy) {
  return std::ranges::find(options.preemption, policy) != options.preemption.end();
}

}  // namespace allot
