#include "actors/facade/registry.h"

#include <glog/logging.h>

#include <algorithm>

namespace allot::facade {

std::vector<TaskRecord*> SortById(std::vector<TaskRecord*> tasks) {
  std::ranges::sort(tasks, {},
                    [](const TaskRecord* task) { return std::tie(task->framework->id, task->id); });
  return tasks;
}

void TaskRecord::Unpack(Time now, v1::Task& task) const {
  CHECK(task.ParseFromString(packed_task));
  task.set_elapsed_seconds(ToSeconds(now - start_time));
}

std::vector<TaskRecord*> FrameworkRecord::ListTasksById() {
  std::vector<TaskRecord*> records;
  records.reserve(tasks.size());
  for (auto& [task_id, task] : tasks) records.push_back(&task);
  return SortById(std::move(records));
}

std::vector<TaskRecord*> AgentRecord::ListTasksById() const {
  return SortById({tasks.begin(), tasks.end()});
}

TaskRecord* Registry::FindTask(const std::string& framework, const std::string& task) {
  FrameworkRecord* owner = FindOrNull(frameworks, framework);
  return owner == nullptr ? nullptr : FindOrNull(owner->tasks, task);
}

std::vector<TaskRecord*> Registry::MatchTasks(const std::string& framework,
                                              const std::string& task) {
  std::vector<TaskRecord*> matches;
  const auto match_in = [&](FrameworkRecord& owner) {
    if (task == "*") {
      for (auto& [id, record] : owner.tasks) matches.push_back(&record);
    } else if (TaskRecord* record = FindOrNull(owner.tasks, task)) {
      matches.push_back(record);
    }
  };
  if (framework == "*") {
    for (auto& [id, owner] : frameworks) match_in(owner);
  } else if (FrameworkRecord* owner = FindOrNull(frameworks, framework)) {
    match_in(*owner);
  }
  return matches;
}

}  // namespace allot::facade
