#include "tests/simulation/simulation.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <google/protobuf/util/message_differencer.h>

#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>
#include <iostream>
#include <set>

#include "examples/batch_scheduler.h"
#include "examples/training_scheduler.h"
#include "tests/simulation/simulated_cluster.h"

namespace allot::simulation {
namespace {

using namespace std::chrono_literals;

Amount GetCpus(const v1::Task& task) {
  Amount cpus = 0;
  for (const v1::Resource& resource : task.resources()) {
    if (resource.name() == "cpus") cpus += ToAmount(resource.scalar().value()).value();
  }
  return cpus;
}

std::string Describe(const v1::Task& task) {
  return absl::StrCat(task.framework(), "/", task.task(), " in ", task.role(), " on ", task.agent(),
                      " with ", ToText(task.resources()));
}

class Simulation {
 public:
  Simulation(uint64_t seed, bool trace) : scheduler_(seed), trace_(trace) {}
  // The actors refer to the links and the cluster, so they end first.
  ~Simulation() { scheduler_.Shutdown(); }

  Outcome Run() {
    for (int faults = 4 + scheduler_.UniformInt(12); faults > 0; --faults) {
      scheduler_.After(scheduler_.UniformDuration(7s), [this] { cluster_.InjectFault(); });
    }
    RunFor(7s, /*stalls=*/true);
    network_.max_delay = 0ms;
    RunFor(2 * kTimeout + 1s);  // until all is running again
    cluster_.Repair();
    CheckAgreement();
    for (int attempts_left = 60; attempts_left > 0 && !ListUnfinishedSchedulers().empty();
         --attempts_left)
      RunFor(1s);
    Expect(ListUnfinishedSchedulers().empty(), "no progress: ", ListUnfinishedSchedulers());
    CheckAgreement();
    CheckNothingLeaks();
    return outcome_;
  }

 private:
  template <class... Parts>
  void Expect(bool holds, const Parts&... parts) {
    if (holds) return;
    outcome_.status.Update(
        absl::InternalError(absl::StrCat("at ", scheduler_.elapsed().count(), " ms: ", parts...)));
  }

  // Ends at a moment when no message is on its way, unless `stalls`.
  void RunFor(Duration time, bool stalls = false) {
    const Time end = scheduler_.elapsed() + time;
    while (outcome_.status.ok() &&
           (scheduler_.elapsed() < end || (!stalls && !scheduler_.IsIdle()))) {
      if (!scheduler_.SelectNextEvent(end, stalls)) continue;
      Expect(++outcome_.steps < 200'000, "the actors never become idle");
      if (scheduler_.IsNext(cluster_.master().allocator)) {
        AuditNextStep();
      } else {
        const Process* agent = NextAgent();
        scheduler_.coordinator().run_once();
        if (agent != nullptr) CheckLoad(*agent);
      }
      const caf::actor& facade = cluster_.master().facade;
      Expect(!facade || SimulationScheduler::IsAlive(facade), "the master has crashed");
    }
  }

  const Process* NextAgent() {
    for (const Process* process : cluster_.ListLiveProcesses()) {
      if (process->agent && scheduler_.IsNext(process->actor)) return process;
    }
    return nullptr;
  }

  void CheckLoad(const Process& agent) {
    const v1::RegisterAgent checkpoint = agent.agent->Checkpoint();
    Amount cpus = 0;
    for (const v1::Launch& launch : checkpoint.tasks()) cpus += GetCpus(launch.task());
    Expect(cpus <= kAgentCpus, "granted twice: ", agent.id, " runs ", FormatAmount(cpus), " cpus");
  }

  // The audit queues behind the allocator's messages, so it sees the state right after that.
  void AuditNextStep() {
    const Parcel<v1::Reply> reply = AskAllocator(scheduler_.OneIn(8) ? inspection_ : audit_);
    if (reply->answers().empty()) return;
    outcome_.holds += reply->answers(0).report().cluster().held_agents() > 0 ? 1 : 0;
    std::map<std::string, Amount> charged;
    for (const v1::TaskPage::Entry& entry : reply->answers(1).tasks().tasks()) {
      const Amount cpus = charged[entry.task().agent()] += GetCpus(entry.task());
      Expect(cpus <= kAgentCpus, "granted twice: ", Describe(entry.task()));
    }
  }

  template <class Query>
  void Ask(const caf::actor& actor, const Parcel<Query>& query) {
    answered_ = false;
    caf::send_as(inspector_, actor, query);
    scheduler_.RunActorUntil(actor, [&] {
      scheduler_.RunActorUntil(inspector_, [&] { return answered_; });
      return answered_;
    });
    Expect(answered_, "an actor doesn't answer");
  }

  Parcel<v1::Reply> AskAllocator(const Parcel<v1::Request>& request) {
    Ask(cluster_.master().allocator, request);
    for (const v1::Refusal& refusal : reply_->refusals()) Expect(false, refusal.reason());
    return reply_;
  }

  void ObserveUpdates(const v1::Updates& updates) {
    const std::string text =
        absl::StrCat(scheduler_.elapsed().count(), updates.SerializeAsString());
    outcome_.digest = outcome_.digest * 31 + std::hash<std::string>()(text);
    if (trace_)
      std::cout << scheduler_.elapsed().count() << ' ' << updates.ShortDebugString() << '\n';
    for (const v1::Offer& offer : updates.offers()) {
      Expect(offers_.insert(offer.id()).second, "offer ", offer.id(), " was sent twice");
    }
    for (const v1::Launch& launch : updates.launches()) {
      ++outcome_.launches;
      outcome_.gang_launches += launch.task().gang().empty() ? 0 : 1;
      outcome_.loans += launch.task().loan() ? 1 : 0;
    }
    for (const v1::Ended& ended : updates.ended()) {
      outcome_.rejections += ended.reason() == v1::Ended::REJECTED ? 1 : 0;
    }
    outcome_.resizes += updates.resizes_size();
    outcome_.evictions += updates.evictions_size();
    outcome_.kills += updates.kills_size();
    outcome_.rescinds += updates.rescinds_size();
    outcome_.inverse_offers += updates.inverse_offers_size();
    outcome_.volumes += updates.has_total() ? 1 : 0;
    outcome_.dismissals += updates.has_dismissed() ? 1 : 0;
  }

  // The ids of the schedulers whose work is unfinished.
  std::string ListUnfinishedSchedulers() const {
    std::string ids;
    for (const Process* process : cluster_.ListLiveProcesses()) {
      const examples::Scheduler* scheduler = process->scheduler.get();
      const auto* batch = dynamic_cast<const examples::BatchScheduler*>(scheduler);
      const auto* training = dynamic_cast<const examples::TrainingScheduler*>(scheduler);
      if ((batch != nullptr && batch->unfinished() > 0) ||
          (process->id == "owner" && !training->done())) {
        absl::StrAppend(&ids, process->id, " ");
      }
    }
    return ids;
  }

  void CheckAgreement() {
    RunFor(0ms);
    if (!outcome_.status.ok()) return;
    std::multiset<std::string> scheduler_tasks;
    std::multiset<std::string> agent_tasks;
    std::multiset<std::string> allocator_tasks;
    for (const Process* process : cluster_.ListLiveProcesses()) {
      Expect(process->link->unanswered() == 0, "a request of ", process->id, " has no reply");
      if (process->scheduler) {
        for (const auto& [id, task] : process->scheduler->running()) {
          scheduler_tasks.insert(Describe(task));
        }
      } else {
        const v1::RegisterAgent checkpoint = process->agent->Checkpoint();
        for (const v1::Launch& launch : checkpoint.tasks())
          agent_tasks.insert(Describe(launch.task()));
      }
    }
    const Parcel<v1::Reply> reply = AskAllocator(inspection_);
    for (const v1::TaskPage::Entry& entry : reply->answers(1).tasks().tasks()) {
      if (!entry.task().agent().empty()) allocator_tasks.insert(Describe(entry.task()));
    }
    Expect(scheduler_tasks == allocator_tasks && agent_tasks == allocator_tasks,
           "the task lists differ.\nschedulers: ", absl::StrJoin(scheduler_tasks, ", "),
           "\nagents: ", absl::StrJoin(agent_tasks, ", "),
           "\nallocator: ", absl::StrJoin(allocator_tasks, ", "));
    // The example schedulers answer each offer at once.
    Expect(reply->answers(0).report().cluster().offers() == 0, "an offer is unanswered");
  }

  void CheckNothingLeaks() {
    cluster_.StopSchedulers();
    RunFor(kTimeout + 1s);
    CheckAgreement();
    cluster_.StopAgents();
    RunFor(kTimeout + 3s);
    if (!outcome_.status.ok()) return;
    const Parcel<v1::Reply> reply = AskAllocator(inspection_);
    const v1::Report& report = reply->answers(0).report();
    v1::ClusterReport left = report.cluster();
    left.clear_evictions();
    Expect(left.ByteSizeLong() == 0 && report.frameworks().empty() && report.tenants().empty() &&
               report.roles_size() == 3,  // those of the operator's settings
           "a leak: ", report.ShortDebugString());
    Ask(cluster_.master().metrics, Parcel<v1::MetricsQuery>());
    Expect(google::protobuf::util::MessageDifferencer::Equals(metrics_->state(), report),
           "the metrics are stale: ", metrics_->state().ShortDebugString());
  }

  caf::actor SpawnInspector() {
    return scheduler_.RegisterForCleanup(
        scheduler_.system().spawn([this](caf::event_based_actor*) -> caf::behavior {
          return {[this](const Parcel<v1::Reply>& reply) {
                    reply_ = reply;
                    answered_ = true;
                  },
                  [this](const Parcel<v1::Metrics>& metrics) {
                    metrics_ = metrics;
                    answered_ = true;
                  }};
        }));
  }

  static Parcel<v1::Request> Audit(bool with_state) {
    Parcel<v1::Request> request;
    request.edit().add_events()->mutable_audit();
    if (with_state) {
      request.edit().add_events()->mutable_describe();
      request.edit().add_events()->mutable_list_tasks();
    }
    return request;
  }

  SimulationScheduler scheduler_;
  bool trace_;
  Outcome outcome_;
  std::set<OfferId> offers_;
  Network network_ = {.scheduler = scheduler_,
                      .max_delay = scheduler_.UniformDuration(150ms),
                      .observer = [this](const v1::Updates& updates) { ObserveUpdates(updates); }};
  SimulatedCluster cluster_{network_};
  const Parcel<v1::Request> audit_ = Audit(false);
  const Parcel<v1::Request> inspection_ = Audit(true);
  caf::actor inspector_ = SpawnInspector();
  bool answered_ = false;
  Parcel<v1::Reply> reply_;
  Parcel<v1::Metrics> metrics_;
};

}  // namespace

Outcome Simulate(uint64_t seed, bool trace) { return Simulation(seed, trace).Run(); }

}  // namespace allot::simulation
