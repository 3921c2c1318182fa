#include "examples/demo_script.h"

#include <absl/strings/str_cat.h>
#include <allot/actor_system.h>
#include <allot/scenario.h>

#include <atomic>
#include <caf/send.hpp>
#include <mutex>
#include <utility>

#include "examples/batch_scheduler.h"
#include "examples/simulated_agent.h"
#include "examples/training_scheduler.h"

namespace allot::examples {

using namespace std::chrono_literals;

// The state that the script shares with its actors.
struct DemoScript::Shared {
  std::atomic<bool> long_jobs = false;
  std::mutex mutex;
  std::vector<std::string> log_lines;
};

MasterOptions DemoScript::Options() {
  MasterOptions options;
  options.allocator.interval = 100ms;
  options.allocator.preempt_after = 1s;
  options.snapshot_interval = 50ms;
  options.eviction_grace = 500ms;
  options.agent_reregister_timeout = 400ms;
  return options;
}

DemoScript::DemoScript(caf::actor_system& system, caf::actor facade)
    : system_(system), facade_(std::move(facade)), shared_(std::make_shared<Shared>()) {}

std::vector<DemoScript::DemoStep> DemoScript::GetSteps() {
  return {
      {"Analytics is alone, and takes all six agents.", 1500ms,
       [this] {
         StartAgents();
         StartBatch("analytics");
       }},
      {"Search arrives, with a limit of 24 cpus. It gets its share as tasks end.", 2s,
       [this] {
         Operate("quota search limits=cpus:24");
         StartBatch("search");
       }},
      {"Prod is guaranteed 16 cpus, which are kept for it. Long jobs fill the rest.", 2s,
       [this] {
         shared_->long_jobs = true;
         Operate("quota prod guarantees=cpus:16 lend");
       }},
      {"Research asks for a gang of five workers, and borrows what prod leaves idle.", 2500ms,
       [this] {
         shared_->long_jobs = false;
         Start("research", std::make_shared<TrainingScheduler>(
                               Identity{"research", "research", "research", /*preemptible=*/true},
                               Training{5, "cpus:2", "cpus:1.5"}));
       }},
      {"Prod asks for its guarantee, so the loan is taken back.", 2500ms,
       [this] {
         Start("prod", std::make_shared<TrainingScheduler>(Identity{"prod", "prod", "prod"},
                                                           Training{16, "cpus:1"}));
       }},
      {"An agent fails. Prod keeps its guarantee, and the others share the rest.", 2500ms,
       [this] { caf::anon_send_exit(failing_agent_, caf::exit_reason::kill); }},
  };
}

std::vector<std::string> DemoScript::TakeLogLines() {
  const std::scoped_lock lock(shared_->mutex);
  return std::exchange(shared_->log_lines, {});
}

void DemoScript::StartAgents() {
  const auto run_time = [shared = shared_](const v1::Task& task) -> std::optional<Duration> {
    if (!task.gang().empty()) return std::nullopt;
    if (shared->long_jobs) return 6500ms;
    return 500ms + Duration(std::hash<std::string>()(task.task()) % 700);
  };
  for (int i = 1; i <= 6; ++i) {
    failing_agent_ = SpawnPeer(
        system_, facade_,
        std::make_shared<SimulatedAgent>(MakeAgent(absl::StrCat("node", i), "cpus:8"), run_time));
  }
}

void DemoScript::StartBatch(const std::string& team) {
  auto batch = std::make_shared<BatchScheduler>(Identity{team, team, team}, "cpus:1");
  batch->Submit(team, 1000);
  Start(team, batch);
}

void DemoScript::Start(const std::string& team, const std::shared_ptr<Peer>& scheduler) {
  scheduler->log_callback = [team, shared = shared_](const std::string& line) {
    const std::scoped_lock lock(shared->mutex);
    shared->log_lines.push_back(absl::StrCat(team, " ", line));
  };
  SpawnPeer(system_, facade_, scheduler);
}

void DemoScript::Operate(const std::string& scenario) {
  Parcel<v1::Request> request = ParseScenario(scenario, "demo").value().request;
  request.edit().set_as_operator(true);
  caf::anon_send(facade_, std::move(request));
}

}  // namespace allot::examples
