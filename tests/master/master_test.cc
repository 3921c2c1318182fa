#include "tests/master/master_test.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <allot/scenario.h>
#include <allot/translate.h>

#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>

namespace allot::test {

MasterOptions MasterTest::MakeManualOptions() {
  MasterOptions options;
  options.automatic_runs = false;
  options.allocator.agent_order = AgentOrder::kById;
  options.allocator.placement = Placement::kFirstFit;
  return options;
}

void MasterTest::Start(const MasterOptions& options) {
  if (master.facade) Crash(master.facade);
  master = SpawnMaster(system(), options).value();
  RegisterForCleanup(master.facade);
  RunUntilIdle();
}

Parcel<v1::Request> MasterTest::MakePeerRequest(const std::string& scenario) {
  return ParseScenario(scenario, "test").value().request;
}

Parcel<v1::Request> MasterTest::MakeOperatorRequest(const std::string& scenario) {
  Parcel<v1::Request> request = MakePeerRequest(scenario);
  request.edit().set_as_operator(true);
  return request;
}

Parcel<v1::Request> MasterTest::MakeSubscribe(const std::string& framework) {
  Parcel<v1::Request> request;
  *request.edit().add_events()->mutable_subscribe()->mutable_framework() =
      MakePeerRequest("framework add " + framework)->events(0).add_framework().framework();
  return request;
}

Parcel<v1::Request> MasterTest::MakeRegister(const std::string& agent,
                                             const std::vector<v1::Launch>& tasks) {
  Parcel<v1::Request> request;
  v1::RegisterAgent& report = *request.edit().add_events()->mutable_register_agent();
  *report.mutable_agent() = MakePeerRequest("agent add " + agent)->events(0).add_agent();
  for (const v1::Launch& task : tasks) *report.add_tasks() = task;
  return request;
}

Parcel<v1::Request> MasterTest::MakeAccept(OfferId offer, const std::string& task,
                                           const std::string& resources) {
  Parcel<v1::Request> request;
  v1::Accept& accept = *request.edit().add_events()->mutable_accept();
  accept.add_offers(offer);
  accept.set_refuse_seconds(0);
  v1::Step::Launch& launch = *accept.add_steps()->mutable_launch();
  launch.set_task(task);
  *launch.mutable_resources() = ResourcesFromText(resources).value();
  return request;
}

Parcel<v1::Request> MasterTest::MakeTaskEnded(const std::string& framework,
                                              const std::string& task) {
  return TextRequest(
      absl::StrCat("events { task_ended { framework: '", framework, "' task: '", task, "' } }"));
}

v1::Launch MasterTest::MakeReportedTask(const std::string& task) {
  v1::Launch launch;
  *launch.mutable_task() = MakePeerRequest("restore " + task)->events(0).restore();
  return launch;
}

std::string MasterTest::FormatErrorCodes(const v1::Reply& reply) {
  return absl::StrJoin(reply.refusals(), " ", [](std::string* out, const v1::Refusal& refusal) {
    out->append(v1::Refusal::Code_Name(refusal.code()));
  });
}

std::string MasterTest::SendAndGetErrorCodes(const Probe& sender,
                                             const Parcel<v1::Request>& request) {
  return FormatErrorCodes(*SendAndAwaitReply(sender, master.facade, request));
}

void MasterTest::Apply(const std::string& scenario) {
  EXPECT_EQ(SendAndGetErrorCodes(admin, MakeOperatorRequest(scenario)), "") << scenario;
}

Probe MasterTest::Join(const Parcel<v1::Request>& request) {
  Probe peer = SpawnProbe();
  EXPECT_EQ(SendAndGetErrorCodes(peer, request), "");
  auto& updates = peer.inbox->updates;
  EXPECT_TRUE(!updates.empty() && updates.front()->joined());
  if (!updates.empty()) updates.front().edit().clear_joined();
  return peer;
}

void MasterTest::Crash(const caf::actor& actor) {
  caf::anon_send_exit(actor, caf::exit_reason::kill);
  RunUntilIdle();
}

Lines MasterTest::TakeUpdateLines(const Probe& peer) {
  Lines lines;
  const auto add = [&](const auto&... words) {
    lines.push_back(absl::StrJoin(std::tie(words...), " "));
  };
  for (const Parcel<v1::Updates>& updates : std::exchange(peer.inbox->updates, {})) {
    if (updates->joined()) lines.emplace_back("joined");
    if (updates->has_total()) add("total", ToText(updates->total().resources()));
    for (const v1::Launch& launch : updates->launches()) {
      add("launch", launch.task().framework(), launch.task().task(), launch.task().agent());
    }
    for (const v1::Task& task : updates->resizes()) {
      add("resize", task.task(), ToText(task.resources()));
    }
    for (const v1::Eviction& victim : updates->evictions()) {
      add("evict", victim.task(), victim.for_role(), victim.grace_seconds());
    }
    for (const v1::Kill& kill : updates->kills()) add("kill", kill.task());
    for (const v1::Ended& ended : updates->ended()) {
      add("ended", ended.task(), v1::Ended::Reason_Name(ended.reason()));
    }
    for (const v1::Offer& offer : updates->offers()) {
      add("offer", offer.agent(), ToText(offer.resources()));
    }
    for (const v1::InverseOffer& offer : updates->inverse_offers()) add("inverse", offer.agent());
    for (const v1::Offer& offer : updates->rescinds()) add("rescind", offer.agent());
    if (updates->has_dismissed()) {
      lines.push_back(v1::Dismissal::Reason_Name(updates->dismissed().reason()));
    }
  }
  return lines;
}

std::vector<OfferId> MasterTest::AllocateOffers(const Probe& scheduler) {
  Apply("allocate");
  std::vector<OfferId> ids;
  for (const Parcel<v1::Updates>& updates : std::exchange(scheduler.inbox->updates, {})) {
    for (const v1::Offer& offer : updates->offers()) ids.push_back(offer.id());
  }
  return ids;
}

void MasterTest::LaunchTask(const Probe& scheduler, const std::string& task,
                            const std::string& resources) {
  EXPECT_EQ(
      SendAndGetErrorCodes(scheduler, MakeAccept(AllocateOffers(scheduler).at(0), task, resources)),
      "");
}

v1::Report MasterTest::Describe() {
  const Parcel<v1::Reply> reply = SendAndAwaitReply(
      admin, master.facade,
      TextRequest("as_operator: true events { audit {} } events { describe {} }"));
  EXPECT_EQ(FormatErrorCodes(*reply), "");
  return reply->answers().at(0).report();
}

std::string MasterTest::GetAllocatedResources() { return ToText(Describe().cluster().held()); }

v1::Metrics MasterTest::QueryMetrics() {
  Advance(std::chrono::milliseconds(250));  // for the next snapshot
  v1::Metrics metrics;
  system().spawn([&](caf::event_based_actor* self) {
    self->request(master.metrics, caf::infinite, Parcel<v1::MetricsQuery>())
        .then([&](const Parcel<v1::Metrics>& answer) { metrics = *answer; });
  });
  RunUntilIdle();
  return metrics;
}

}  // namespace allot::test
