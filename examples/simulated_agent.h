// An agent that simulates each task for a given time, and then reports its end. It keeps its total
// and its tasks, and reports them to a new master.
#pragma once

#include <map>
#include <optional>

#include "examples/peer.h"

namespace allot::examples {

// `resources` is text such as "cpus:8;mem:32768". Throws absl::BadStatusOrAccess if it is wrong.
v1::RegisterAgent MakeAgent(const std::string& id, const std::string& resources,
                            const std::string& rack = "");

class SimulatedAgent : public Peer {
 public:
  // How long a task runs, or nothing if it runs until it is killed.
  using RunTime = std::function<std::optional<Duration>(const v1::Task&)>;

  // From NewAgent(), or from the Checkpoint() of an agent that restarts.
  SimulatedAgent(v1::RegisterAgent checkpoint, RunTime run_time);

  v1::RegisterAgent Checkpoint() const;

 private:
  using TaskKey = std::pair<std::string, std::string>;  // (framework, task)

  void Join() override;
  void OnUpdates(const v1::Updates& updates) override;
  void Start(const v1::Launch& launch);
  void Stop(const TaskKey& key, std::optional<uint64_t> serial = {});
  void Erase(const TaskKey& key);

  v1::RegisterAgent checkpoint_;  // its tasks move to `tasks_` when they start
  RunTime run_time_;
  std::map<TaskKey, v1::Launch> tasks_;
  std::map<TaskKey, Time> received_times_;  // when each task's `elapsed_seconds` was current
};

}  // namespace allot::examples
