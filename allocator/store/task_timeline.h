// The running tasks, in the order in which they end.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/functional/function_ref.h>

#include "allocator/model/cluster_state.h"

namespace allot {

// What determines a task's end time.
enum class TimeBasis : uint8_t { kTimeLimit, kEstimate };

class TaskTimeline {
 public:
  // A task that outlives its time limit by this much has no known end time.
  static constexpr Duration kMaxOverrun = std::chrono::minutes(10);

  explicit TaskTimeline(ClusterState& state) : state_(state) {}

  void Add(Task& task);
  void Remove(Task& task);

  // kNever if it is unknown.
  Time GetEndTime(const Task& task, TimeBasis basis) const;
  bool HasEndTimes(TimeBasis basis) const {
    return basis == TimeBasis::kEstimate ? !by_expected_end_.empty()
                                         : !by_deadline_.empty() || !expired_.empty();
  }
  // Calls visit(task) for each task with a known end time, earliest first, until it returns true.
  void VisitInOrder(TimeBasis basis, absl::FunctionRef<bool(Task&)> visit) const;
  // The tasks that have reached their time limits and have not been evicted.
  std::vector<Task*> ListUnevictedExpired() const;

  Time next_deadline() const {
    return by_deadline_.empty() ? kNever : by_deadline_.begin()->first.first;
  }
  // Processes the time limits and the expected end times up to ClusterState::now.
  void Expire();

 private:
  // By time and sequence number.
  using TaskMap = absl::btree_map<std::pair<Time, uint64_t>, Task*>;

  ClusterState& state_;
  TaskMap by_deadline_;
  TaskMap expired_;  // by deadline too
  TaskMap by_expected_end_;
};

}  // namespace allot
