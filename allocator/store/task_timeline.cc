#include "allocator/store/task_timeline.h"

#include "allocator/store/eviction_store.h"

namespace allot {

void TaskTimeline::Add(Task& task) {
  if (task.time_limit != kNoTimeLimit) {
    const Time deadline = task.GetDeadline();
    (deadline > state_.now ? by_deadline_ : expired_)[{deadline, task.sequence_number}] = &task;
  }
  if (task.expected_end_time != kNever) {
    by_expected_end_[{task.expected_end_time, task.sequence_number}] = &task;
  }
}

void TaskTimeline::Remove(Task& task) {
  if (task.time_limit != kNoTimeLimit) {
    const Time deadline = task.GetDeadline();
    (deadline > state_.now ? by_deadline_ : expired_).erase({deadline, task.sequence_number});
  }
  if (task.expected_end_time != kNever) {
    by_expected_end_.erase({task.expected_end_time, task.sequence_number});
  }
}

Time TaskTimeline::GetEndTime(const Task& task, TimeBasis basis) const {
  if (basis == TimeBasis::kEstimate) return task.expected_end_time;
  const Time deadline = task.GetDeadline();
  return deadline > state_.now - kMaxOverrun ? deadline : kNever;
}

void TaskTimeline::VisitInOrder(TimeBasis basis, absl::FunctionRef<bool(Task&)> visit) const {
  const auto visit_entry = [&](const auto& entry) {
    return GetEndTime(*entry.second, basis) != kNever && visit(*entry.second);
  };
  if (basis == TimeBasis::kTimeLimit &&
      std::any_of(expired_.begin(), expired_.end(), visit_entry)) {
    return;
  }
  for (const auto& entry : basis == TimeBasis::kEstimate ? by_expected_end_ : by_deadline_) {
    if (visit_entry(entry)) return;
  }
}

std::vector<Task*> TaskTimeline::ListUnevictedExpired() const {
  std::vector<Task*> tasks;
  for (const auto& [key, task] : expired_) {
    if (!task->is_victim && !(task->has_refused_eviction && IsProtected(*task)))
      tasks.push_back(task);
  }
  return tasks;
}

void TaskTimeline::Expire() {
  const Time now = state_.now;
  while (next_deadline() <= now) {
    expired_.insert(by_deadline_.extract(by_deadline_.begin()));
    state_.dirty.Record(ClusterChange::kDemand);
  }
  // A task that outlives its estimate is expected to run for twice as long.
  while (!by_expected_end_.empty() && by_expected_end_.begin()->first.first <= now) {
    Task& task = *by_expected_end_.begin()->second;
    by_expected_end_.erase(by_expected_end_.begin());
    Time& end_time = task.expected_end_time;
    while (end_time <= now) end_time += std::max(end_time - task.start_time, Duration(1));
    end_time = task.GetDeadline() > now ? std::min(end_time, task.GetDeadline()) : kNever;
    if (end_time != kNever) by_expected_end_[{end_time, task.sequence_number}] = &task;
  }
}

}  // namespace allot
