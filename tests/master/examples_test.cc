// The example schedulers and agent against a master that runs by itself.
#include <absl/strings/str_cat.h>
#include <allot/translate.h>

#include <caf/send.hpp>

#include "examples/batch_scheduler.h"
#include "examples/database_scheduler.h"
#include "examples/demo_script.h"
#include "examples/service_scheduler.h"
#include "examples/simulated_agent.h"
#include "examples/training_scheduler.h"
#include "tests/master/master_test.h"

namespace allot::test {
namespace {

using namespace std::chrono_literals;
using examples::Identity;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;

class ExamplesTest : public MasterTest {
 public:
  ExamplesTest() { Start(MakeAutomaticOptions()); }

  static MasterOptions MakeAutomaticOptions() {
    MasterOptions options = MakeManualOptions();
    options.automatic_runs = true;
    return options;
  }

  template <class Logic>
  struct Spawned {
    const Logic* operator->() const { return logic.get(); }
    std::shared_ptr<Logic> logic;
    caf::actor actor;
  };

  template <class Logic, class... Arguments>
  Spawned<Logic> Spawn(Arguments&&... arguments) {
    auto logic = std::make_shared<Logic>(std::forward<Arguments>(arguments)...);
    const caf::actor actor =
        RegisterForCleanup(examples::SpawnPeer(system(), master.facade, logic));
    RunUntilIdle();
    return {logic, actor};
  }

  Spawned<examples::SimulatedAgent> SpawnAgent(const v1::RegisterAgent& agent,
                                               std::optional<Duration> run_time = {}) {
    return Spawn<examples::SimulatedAgent>(agent, [=](const v1::Task&) { return run_time; });
  }
};

TEST_F(ExamplesTest, BatchPacksSuppressesAndRevives) {
  SpawnAgent(examples::MakeAgent("n", "cpus:4"), 10s);
  const auto batch = Spawn<examples::BatchScheduler>(Identity{"f", "r"}, "cpus:1");
  EXPECT_THAT(Describe().frameworks(0).suppressed(), ElementsAre("r"));
  examples::RunInPeerActor(batch.actor, [&] { batch.logic->Submit("job", 6); });
  Advance(2s);
  EXPECT_EQ(batch->running().size(), 4);
  Advance(10s);
  EXPECT_THAT(batch->running(), ElementsAre(Key("job-5"), Key("job-6")));
  EXPECT_THAT(Describe().frameworks(0).suppressed(), ElementsAre("r"));
  Advance(10s);
  EXPECT_EQ(batch->unfinished(), 0);
  EXPECT_EQ(GetAllocatedResources(), "");
}

TEST_F(ExamplesTest, RetriesRefusedLaunchOncePerSecond) {
  SpawnAgent(examples::MakeAgent("n", "cpus:4"));
  const auto batch = Spawn<examples::BatchScheduler>(Identity{"f", "r"}, "cpus:1");
  const uint64_t before = QueryMetrics().offers();
  examples::RunInPeerActor(batch.actor, [&] { batch.logic->Submit("no valid id", 1); });
  ASSERT_LT(coordinator().run(1000), 1000);
  Advance(3s);
  EXPECT_EQ(QueryMetrics().offers() - before, 4);
}

TEST_F(ExamplesTest, ServiceKeepsDistinctRacksAndMovesForMaintenance) {
  for (const char* id : {"a1", "a2", "b1"}) SpawnAgent(examples::MakeAgent(id, "cpus:4", {id[0]}));
  const auto service = Spawn<examples::ServiceScheduler>(Identity{"f", "r"}, 2, "cpus:1");
  EXPECT_THAT(service->running(), ElementsAre(Key("a@a1"), Key("b@b1")));
  Apply("maintenance a1 start=100");
  Advance(3s);
  EXPECT_THAT(service->running(), ElementsAre(Key("a@a2"), Key("b@b1")));
  const auto reply = SendAndAwaitReply(
      admin, master.facade, TextRequest("as_operator: true events { list_inverse_offers {} }"));
  EXPECT_EQ(reply->answers(0).inverse_offers().statuses().at(0).answer(),
            v1::InverseOfferStatuses::ACCEPTED);
}

TEST_F(ExamplesTest, DatabaseReusesVolumeAfterRestart) {
  const std::string size = "cpus:4;mem:4096;disk:4096";
  const auto agent = SpawnAgent(examples::MakeAgent("n", size));
  const auto first = Spawn<examples::DatabaseScheduler>(Identity{"f", "db"});
  Advance(5s);
  const std::string data = ToText(first->running().at("server").resources());
  EXPECT_THAT(data, HasSubstr("disk(db@database)[volume=data]:1024"));

  // Everything restarts, and only the agent's total is left. An empty agent is offered first.
  v1::RegisterAgent checkpoint = agent->Checkpoint();
  checkpoint.clear_tasks();
  Start(MakeAutomaticOptions());
  SpawnAgent(examples::MakeAgent("empty", size));
  SpawnAgent(checkpoint);
  const auto second = Spawn<examples::DatabaseScheduler>(Identity{"f", "db"});
  Advance(5s);
  EXPECT_EQ(second->running().at("server").agent(), "n");
  EXPECT_EQ(ToText(second->running().at("server").resources()), data);
}

TEST_F(ExamplesTest, AgentReportsElapsedTimeOnReconnection) {
  const Probe proxy = SpawnProbe();
  v1::RegisterAgent checkpoint = examples::MakeAgent("n", "cpus:1");
  checkpoint.add_tasks()->mutable_task()->set_elapsed_seconds(5);
  const caf::actor agent = RegisterForCleanup(examples::SpawnPeer(
      system(), proxy.actor,
      std::make_shared<examples::SimulatedAgent>(checkpoint, [](const v1::Task&) { return 1h; })));
  Advance(20s);
  Parcel<v1::Updates> notice;
  notice.edit().set_reconnected(true);
  caf::anon_send(agent, notice);
  RunUntilIdle();
  EXPECT_EQ(
      proxy.inbox->requests.at(1)->events(0).register_agent().tasks(0).task().elapsed_seconds(),
      25);
}

TEST_F(ExamplesTest, TrainingStartsAsGangAndResizes) {
  SpawnAgent(examples::MakeAgent("m", "cpus:3"), 60s);
  const auto training = Spawn<examples::TrainingScheduler>(
      Identity{"f", "r"}, examples::Training{.workers = 2, .later_size = "cpus:3"});
  Advance(5s);
  EXPECT_EQ(GetAllocatedResources(), "");
  SpawnAgent(examples::MakeAgent("n", "cpus:3"), 60s);
  EXPECT_EQ(GetAllocatedResources(), "cpus:4");
  Advance(1s);
  EXPECT_EQ(GetAllocatedResources(), "cpus:6");
  Advance(60s);
  EXPECT_TRUE(training->done());
  EXPECT_EQ(GetAllocatedResources(), "");
}

TEST_F(ExamplesTest, DemoReachesExpectedAllocations) {
  Start(examples::DemoScript::Options());
  examples::DemoScript script(system(), master.facade);
  std::string log;
  std::vector<std::string> allocations;  // at the end of each scene
  for (const examples::DemoScript::DemoStep& step : script.GetSteps()) {
    step.begin();
    Advance(step.length);
    for (const std::string& line : script.TakeLogLines()) absl::StrAppend(&log, line, "\n");
    std::string& held = allocations.emplace_back();
    const v1::Report report = Describe();
    for (const v1::RoleReport& role : report.roles()) {
      if (!role.held().empty()) absl::StrAppend(&held, role.role(), "=", ToText(role.held()), " ");
    }
  }
  EXPECT_THAT(
      allocations,
      ElementsAre("analytics=cpus:48 ", "analytics=cpus:24 search=cpus:24 ",
                  "analytics=cpus:16 search=cpus:16 ", HasSubstr("research=cpus:"),
                  "analytics=cpus:16 prod=cpus:16 search=cpus:16 ", HasSubstr("prod=cpus:16")));
  for (const char* phrase : {"on loan", "resizes its workers", "waits. Why?",
                             "must make room for prod", "was evicted"}) {
    EXPECT_THAT(log, HasSubstr(phrase));
  }
  EXPECT_EQ(Describe().cluster().agents(), 5);
}

// MESOS-3202. Each decline brings the next run forward, so no filter ends before the busy one's
// turn.
TEST_F(ExamplesTest, IdleSchedulersDoNotStarveABusyOne) {
  Apply("agent add full resources=cpus:8\nagent add free resources=cpus:8");
  SendAndAwaitReply(admin, master.facade, TextRequest("as_operator: true events { pause {} }"));
  std::vector<Probe> idle;
  while (idle.size() < 6) {
    idle.push_back(Join(MakeSubscribe(absl::StrCat("idle", idle.size(), " roles=r", idle.size()))));
  }
  const Probe busy = Join(MakeSubscribe("busy roles=work"));
  Apply("restore busy t agent=full resources=cpus:8");
  TakeUpdateLines(busy);
  const uint64_t runs_before = QueryMetrics().run_time().count();
  SendAndAwaitReply(admin, master.facade, TextRequest("as_operator: true events { resume {} }"));
  for (const Probe& scheduler : idle) {
    const OfferId offer = scheduler.inbox->updates.back()->offers().at(0).id();
    SendAndGetErrorCodes(scheduler,
                         TextRequest(absl::StrCat("events { decline { offers: ", offer, " } }")));
  }
  EXPECT_EQ(TakeUpdateLines(busy), Lines{"offer free cpus:8"});
  EXPECT_EQ(QueryMetrics().run_time().count() - runs_before, 7);
  EXPECT_EQ(Describe().cluster().filters(), 6);
}

}  // namespace
}  // namespace allot::test
