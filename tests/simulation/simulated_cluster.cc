#include "tests/simulation/simulated_cluster.h"

#include <absl/strings/str_cat.h>
#include <allot/scenario.h>

#include <algorithm>
#include <caf/send.hpp>

#include "examples/batch_scheduler.h"
#include "examples/database_scheduler.h"
#include "examples/service_scheduler.h"
#include "examples/training_scheduler.h"

namespace allot::simulation {
namespace {

using namespace std::chrono_literals;

constexpr const char* kSettings = R"(
    quota prod guarantees=cpus:6 lend
    quota eng/batch limits=cpus:10
    weight eng 2
    limit / user=ann limits=cpus:12)";

void Crash(const caf::actor& actor) { caf::anon_send_exit(actor, caf::exit_reason::kill); }

template <class Item>
const Item& PickOne(SimulationScheduler& scheduler, const std::vector<Item>& items) {
  return items[scheduler.UniformInt(items.size())];
}

}  // namespace

SimulatedCluster::SimulatedCluster(Network& network)
    : network_(network),
      scheduler_(network.scheduler),
      agents_{"n1", "n2", "n3", "n4"},
      frameworks_{"batch", "service", "database", "borrower", "owner"} {
  options_.allocator.seed = scheduler_.UniformInt(1'000'000);
  options_.allocator.role_sorter =
      PickOne<Sorter>(scheduler_, {Sorter::kHdrf, Sorter::kDrf, Sorter::kRandom});
  options_.allocator.placement = scheduler_.OneIn(2) ? Placement::kPack : Placement::kSpread;
  options_.allocator.preempt_after = 300ms;
  options_.allocator.hold_after = 600ms;
  options_.snapshot_interval = 2s;
  options_.recovery_timeout = 1s;
  options_.agent_reregister_timeout = scheduler_.UniformDuration(kTimeout);
  options_.failover_timeout = scheduler_.UniformDuration(kTimeout);
  options_.eviction_grace = scheduler_.UniformDuration(500ms);
  if (scheduler_.OneIn(2)) options_.offer_timeout = 100ms + scheduler_.UniformDuration(200ms);
  StartMaster();
  for (const std::string& id : agents_) StartProcess(id, nullptr);
  for (const std::string& id : frameworks_) {
    scheduler_.After(scheduler_.UniformDuration(id == "owner" ? 3s : 1s),
                     [this, id] { StartProcess(id, nullptr); });
  }
  Supervise();
}

void SimulatedCluster::InjectFault() {
  const std::string agent = PickOne(scheduler_, agents_);
  const std::string framework = PickOne(scheduler_, frameworks_);
  const std::vector<const Process*> live_processes = ListLiveProcesses();
  if (live_processes.empty()) return;
  const Process& victim = *PickOne(scheduler_, live_processes);
  switch (scheduler_.UniformInt(10)) {
    case 0:
      return FailMaster();
    case 1:
    case 2:
      return Crash(victim.actor);
    case 3:
    case 4:
    case 5:
      return victim.link->Disconnect();
    case 6:
      return StartProcess(framework, nullptr);  // a second scheduler, while the first may still run
    default:
      return Operate(PickOne<std::string>(scheduler_, {
                                                          "agent remove " + agent,
                                                          "agent deactivate " + agent,
                                                          "agent activate " + agent,
                                                          "maintenance " + agent + " start=100",
                                                          "maintenance " + agent + " off",
                                                          "framework remove " + framework,
                                                          "finish " + framework + " worker-1",
                                                          "finish batch *",
                                                          "quota eng/batch limits=cpus:2",
                                                      }));
  }
}

void SimulatedCluster::Repair() {
  Operate(kSettings);
  for (const std::string& agent : agents_) {
    Operate(absl::StrCat("agent activate ", agent, "\nmaintenance ", agent, " off"));
  }
}

void SimulatedCluster::StopSchedulers() {
  frameworks_.clear();
  for (const Process* process : ListLiveProcesses()) {
    if (process->scheduler) Crash(process->actor);
  }
}

void SimulatedCluster::StopAgents() {
  agents_.clear();
  for (const Process* process : ListLiveProcesses()) Crash(process->actor);
}

std::vector<const Process*> SimulatedCluster::ListLiveProcesses() const {
  std::vector<const Process*> live_processes;
  for (const Process& process : processes_) {
    if (!process.exit_observed && SimulationScheduler::IsAlive(process.actor))
      live_processes.push_back(&process);
  }
  return live_processes;
}

void SimulatedCluster::StartMaster() {
  options_.allocator.first_offer_id += 1'000'000;
  options_.start_unix_time = 1000h + scheduler_.elapsed();
  master_ = SpawnMaster(scheduler_.system(), options_).value();
  network_.facade = scheduler_.RegisterForCleanup(master_.facade);
  Operate(kSettings);
  Parcel<v1::Request> recover;
  recover.edit().set_as_operator(true);
  recover.edit().add_events()->mutable_recover()->set_expected_agents(scheduler_.UniformInt(5));
  caf::anon_send(master_.facade, recover);
}

void SimulatedCluster::FailMaster() {
  if (!master_.facade) return;
  Crash(scheduler_.OneIn(2) ? master_.facade : master_.allocator);
  master_ = {};
  network_.facade = nullptr;
  for (const Process& process : processes_) process.link->Disconnect();
  scheduler_.After(scheduler_.UniformDuration(500ms), [this] { StartMaster(); });
}

void SimulatedCluster::Operate(const std::string& scenario) {
  if (!master_.facade) return;
  Parcel<v1::Request> request = ParseScenario(scenario, "operator").value().request;
  request.edit().set_as_operator(true);
  caf::anon_send(master_.facade, request);
}

void SimulatedCluster::StartProcess(const std::string& id, const Process* predecessor) {
  Process process = {.id = id, .link = std::make_unique<Link>(network_)};
  std::shared_ptr<examples::Peer> peer;
  if (std::ranges::count(agents_, id) > 0) {
    peer = process.agent = MakeAgent(id, predecessor);
  } else if (std::ranges::count(frameworks_, id) > 0) {
    peer = process.scheduler = NewScheduler(id);
  } else {
    return;  // stopped permanently
  }
  process.actor = scheduler_.RegisterForCleanup(
      examples::SpawnPeer(scheduler_.system(), process.link->proxy(), peer));
  process.link->Attach(process.actor);
  processes_.push_back(std::move(process));
}

std::shared_ptr<examples::Scheduler> SimulatedCluster::NewScheduler(const std::string& id) {
  using examples::Identity;
  if (id == "batch") {
    auto batch = std::make_shared<examples::BatchScheduler>(
        Identity{id, "eng/batch", "ann", /*preemptible=*/true}, "cpus:1;mem:256");
    batch->Submit(absl::StrCat("job", scheduler_.UniformInt(2)), 6 + scheduler_.UniformInt(12));
    return batch;
  }
  if (id == "service") {
    return std::make_shared<examples::ServiceScheduler>(
        Identity{id, "eng/web", "bob", false, ToSeconds(kTimeout)}, kReplicas, "cpus:0.5");
  }
  if (id == "database") {
    return std::make_shared<examples::DatabaseScheduler>(Identity{id, "db", "bob"});
  }
  const Identity identity =
      id == "owner" ? Identity{id, "prod", "cy"} : Identity{id, "lab", "ann", /*preemptible=*/true};
  return std::make_shared<examples::TrainingScheduler>(
      identity, examples::Training{.workers = id == "owner" ? 2U : 3U,
                                   .first_size = id == "owner" ? "cpus:3" : "cpus:2",
                                   .later_size = scheduler_.OneIn(2) ? "cpus:1" : "cpus:3.5",
                                   .warm_up = scheduler_.UniformDuration(1s)});
}

std::shared_ptr<examples::SimulatedAgent> SimulatedCluster::MakeAgent(const std::string& id,
                                                                      const Process* predecessor) {
  v1::RegisterAgent checkpoint =
      predecessor != nullptr
          ? predecessor->agent->Checkpoint()
          : examples::MakeAgent(id,
                                absl::StrCat("cpus:", kAgentCpus / kUnit, ";mem:8192;disk:4096"),
                                id < "n3" ? "left" : "right");
  if (scheduler_.OneIn(2)) checkpoint.clear_tasks();  // the machine went down, not only its agent
  return std::make_shared<examples::SimulatedAgent>(
      checkpoint, [this](const v1::Task& task) -> std::optional<Duration> {
        if (task.framework() == "service" || task.framework() == "database") return std::nullopt;
        return task.gang().empty() ? scheduler_.UniformDuration(2s)
                                   : 2s + scheduler_.UniformDuration(2s);
      });
}

void SimulatedCluster::Supervise() {
  for (Process& process : processes_) {
    if (process.exit_observed || SimulationScheduler::IsAlive(process.actor)) continue;
    process.exit_observed = true;
    process.link->Disconnect();
    scheduler_.After(scheduler_.UniformDuration(kTimeout), [this, &process] {
      if (!IsRunning(process.id)) StartProcess(process.id, &process);
    });
  }
  scheduler_.After(200ms, [this] { Supervise(); });
}

bool SimulatedCluster::IsRunning(const std::string& id) const {
  return std::ranges::count(ListLiveProcesses(), id, &Process::id) > 0;
}

}  // namespace allot::simulation
