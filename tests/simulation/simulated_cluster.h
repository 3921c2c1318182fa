// The processes of a simulated cluster, which crash and are started again, and its operator.
#pragma once

#include <deque>

#include "examples/scheduler.h"
#include "examples/simulated_agent.h"
#include "tests/simulation/link.h"

namespace allot::simulation {

inline constexpr Amount kAgentCpus = 4 * kUnit;
inline constexpr size_t kReplicas = 2;
// No timeout of the master is longer.
inline constexpr Duration kTimeout = std::chrono::seconds(2);

struct Process {
  std::string id;
  std::shared_ptr<examples::Scheduler> scheduler;  // one of these two
  std::shared_ptr<examples::SimulatedAgent> agent;
  caf::actor actor;
  std::unique_ptr<Link> link;
  bool exit_observed = false;
};

class SimulatedCluster {
 public:
  // Draws the master's options, and starts everything.
  explicit SimulatedCluster(Network& network);

  void InjectFault();
  // Reverts the operator's settings that prevent tasks from running.
  void Repair();
  // These processes are not restarted.
  void StopSchedulers();
  void StopAgents();

  // Null handles while there is none.
  const Master& master() const { return master_; }
  std::vector<const Process*> ListLiveProcesses() const;

 private:
  void StartMaster();
  void FailMaster();
  void Operate(const std::string& scenario);
  void StartProcess(const std::string& id, const Process* predecessor);
  std::shared_ptr<examples::Scheduler> NewScheduler(const std::string& id);
  std::shared_ptr<examples::SimulatedAgent> MakeAgent(const std::string& id,
                                                      const Process* predecessor);
  void Supervise();
  bool IsRunning(const std::string& id) const;

  Network& network_;
  SimulationScheduler& scheduler_;
  MasterOptions options_;
  Master master_;
  std::vector<std::string> agents_;
  std::vector<std::string> frameworks_;
  std::deque<Process> processes_;
};

}  // namespace allot::simulation
