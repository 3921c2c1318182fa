#include "examples/simulated_agent.h"

#include <allot/translate.h>

namespace allot::examples {

v1::RegisterAgent MakeAgent(const std::string& id, const std::string& resources,
                            const std::string& rack) {
  v1::RegisterAgent report;
  v1::AddAgent& agent = *report.mutable_agent();
  agent.set_agent(id);
  *agent.mutable_resources() = ResourcesFromText(resources).value();
  if (!rack.empty()) {
    v1::Attribute& attribute = *agent.add_attributes();
    attribute.set_name("rack");
    attribute.set_value(rack);
  }
  return report;
}

SimulatedAgent::SimulatedAgent(v1::RegisterAgent checkpoint, RunTime run_time)
    : checkpoint_(std::move(checkpoint)), run_time_(std::move(run_time)) {}

v1::RegisterAgent SimulatedAgent::Checkpoint() const {
  v1::RegisterAgent report = checkpoint_;
  for (const auto& [key, launch] : tasks_) *report.add_tasks() = launch;
  return report;
}

void SimulatedAgent::Join() {
  for (const v1::Launch& launch : checkpoint_.tasks()) Start(launch);
  checkpoint_.clear_tasks();
  v1::RegisterAgent& report = *Send().mutable_register_agent() = Checkpoint();
  for (v1::Launch& launch : *report.mutable_tasks()) {
    v1::Task& task = *launch.mutable_task();
    const Duration age = now() - received_times_.at({task.framework(), task.task()});
    task.set_elapsed_seconds(task.elapsed_seconds() + ToSeconds(age));
  }
}

void SimulatedAgent::OnUpdates(const v1::Updates& updates) {
  if (updates.joined())
    log_callback("has registered with " + std::to_string(tasks_.size()) + " tasks");
  if (updates.has_total()) {
    *checkpoint_.mutable_agent()->mutable_resources() = updates.total().resources();
  }
  for (const v1::Launch& launch : updates.launches()) Start(launch);
  for (const v1::Task& resized : updates.resizes()) {
    const auto task = tasks_.find({resized.framework(), resized.task()});
    if (task == tasks_.end()) continue;
    *task->second.mutable_task() = resized;
    received_times_[task->first] = now();
  }
  // An eviction is only a warning. A real agent passes it on to the task, and a kill follows.
  for (const v1::Kill& kill : updates.kills()) Stop({kill.framework(), kill.task()});
  for (const v1::Ended& ended : updates.ended()) Erase({ended.framework(), ended.task()});
}

void SimulatedAgent::Start(const v1::Launch& launch) {
  const TaskKey key(launch.task().framework(), launch.task().task());
  tasks_[key] = launch;
  received_times_[key] = now();
  if (const std::optional<Duration> time = run_time_(launch.task())) {
    After(*time, [this, key, serial = launch.serial()] { Stop(key, serial); });
  }
}

// If the report is lost with a connection, the next registration leaves the task out.
void SimulatedAgent::Stop(const TaskKey& key, std::optional<uint64_t> serial) {
  const auto task = tasks_.find(key);
  if (task == tasks_.end() || (serial && serial != task->second.serial())) return;
  v1::TaskEnded& ended = *Send().mutable_task_ended();
  ended.set_framework(key.first);
  ended.set_task(key.second);
  ended.set_serial(task->second.serial());
  Erase(key);
}

void SimulatedAgent::Erase(const TaskKey& key) {
  tasks_.erase(key);
  received_times_.erase(key);
}

}  // namespace allot::examples
