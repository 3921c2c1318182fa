// When the allocator actor runs, and which updates and snapshots it sends.
#include <absl/strings/str_cat.h>
#include <allot/translate.h>
#include <gmock/gmock.h>

#include <caf/send.hpp>

#include "tests/allocator_actor/allocator_actor_test.h"

namespace allot::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

class RunsTest : public AllocatorActorTest {
 public:
  // How many offers each message to the subscriber had, since the last call.
  std::vector<int> TakeOfferCounts() {
    std::vector<int> counts;
    for (const Parcel<v1::Updates>& updates : std::exchange(master.inbox->updates, {})) {
      counts.push_back(updates->offers_size());
      if (!updates->offers().empty()) last_offer = updates->offers(0).id();
    }
    return counts;
  }

  int CountRunsInSnapshots() const {
    int runs = 0;
    for (const auto& snapshot : metrics.inbox->snapshots) runs += snapshot->runs_size();
    return runs;
  }

  static Parcel<v1::Request> AddAgent(int number) {
    return ParseRequest(absl::StrCat("agent add a", number, " resources=cpus:1"));
  }

  void MakeOneOffer() {
    Apply(ParseRequest("framework add f roles=r\nagent add a resources=cpus:1"));
    ASSERT_THAT(TakeOfferCounts(), ElementsAre(1));
  }

  void Decline(double seconds) {
    Apply(ParseEvent(
        absl::StrCat("decline { offers: ", last_offer, " refuse_seconds: ", seconds, " }")));
  }

  OfferId last_offer = 0;
};

TEST_F(RunsTest, CoalescesQueuedRequestsIntoOneRun) {
  Start();
  Advance(300ms);
  const int runs_before = CountRunsInSnapshots();
  master.Send(allocator, ParseRequest("framework add f roles=r"));
  for (int agent = 0; agent < 1000; ++agent) master.Send(allocator, AddAgent(agent));
  Advance(300ms);
  EXPECT_EQ(master.inbox->replies.size(), 1001U);
  EXPECT_THAT(TakeOfferCounts(), ElementsAre(1000));
  EXPECT_EQ(CountRunsInSnapshots() - runs_before, 1);
}

TEST_F(RunsTest, IdleTicksSendNoUpdatesAndAreNotCountedAsRuns) {
  Start({.allocator = {.interval = 2s}});
  Advance(1s);
  const int runs_before = CountRunsInSnapshots();
  Advance(20s);
  EXPECT_EQ(CountRunsInSnapshots() - runs_before, 0);
  EXPECT_THAT(master.inbox->updates, IsEmpty());
}

TEST_F(RunsTest, ADeclineWithoutAFilterWaitsForTheTimer) {
  Start();
  MakeOneOffer();
  Decline(0);
  Advance(999ms);
  EXPECT_THAT(TakeOfferCounts(), IsEmpty());
  Advance(1ms);
  EXPECT_THAT(TakeOfferCounts(), ElementsAre(1));
}

TEST_F(RunsTest, DeclineWithFilterTriggersImmediateRun) {
  Start();
  MakeOneOffer();
  Apply(ParseRequest("framework add g roles=r"));
  Decline(5);
  ASSERT_EQ(master.inbox->updates.size(), 1U);
  EXPECT_EQ(master.inbox->updates[0]->offers(0).framework(), "g");
}

TEST_F(RunsTest, FilterExpiresBetweenIntervals) {
  Start();
  MakeOneOffer();
  Decline(2.5);
  Advance(2499ms);
  EXPECT_THAT(TakeOfferCounts(), IsEmpty());
  Advance(1ms);
  EXPECT_THAT(TakeOfferCounts(), ElementsAre(1));
}

TEST_F(RunsTest, AnIntervalOfCenturiesDoesNotOverflowTheTimer) {
  Start({.allocator = {.interval = limits::kMaxTime}});
  MakeOneOffer();
  Decline(0);
  Advance(100h);
  EXPECT_THAT(TakeOfferCounts(), IsEmpty());
}

TEST_F(RunsTest, DoesNotRunWhilePaused) {
  Start();
  Apply(ParseEvent("pause {}"));
  Apply(ParseRequest("framework add f roles=r\nagent add a resources=cpus:1"));
  Advance(1h);
  EXPECT_EQ(CallAllocator(ParseRequest("allocate"))->refusals().at(0).code(),
            v1::Refusal::CONFLICT);
  EXPECT_THAT(TakeOfferCounts(), IsEmpty());
  Apply(ParseEvent("resume {}"));
  EXPECT_THAT(TakeOfferCounts(), ElementsAre(1));
}

TEST_F(RunsTest, APauseStopsARunThatIsAlreadyDue) {
  Start();
  master.Send(allocator, ParseRequest("framework add f roles=r\nagent add a resources=cpus:1"));
  Apply(ParseEvent("pause {}"));
  EXPECT_THAT(TakeOfferCounts(), IsEmpty());
}

TEST_F(RunsTest, RecoveryWaitsForFourFifthsOfTheAgents) {
  Start();
  Apply(ParseEvent("recover { expected_agents: 35 }"));
  Apply(ParseRequest("framework add f roles=r"));
  for (int agent = 1; agent < 28; ++agent) Apply(AddAgent(agent));
  Advance(9min);
  EXPECT_EQ(CallAllocator(ParseRequest("allocate"))->refusals().at(0).code(),
            v1::Refusal::CONFLICT);
  EXPECT_THAT(TakeOfferCounts(), IsEmpty());
  Apply(AddAgent(28));
  EXPECT_THAT(TakeOfferCounts(), ElementsAre(28));
}

TEST_F(RunsTest, RecoveryTimesOutAfterTenMinutes) {
  Start();
  Apply(ParseEvent("recover { expected_agents: 2 }"));
  Apply(ParseRequest("framework add f roles=r\nagent add a resources=cpus:1"));
  Advance(10min - 1ms);
  EXPECT_THAT(TakeOfferCounts(), IsEmpty());
  Advance(1ms);
  EXPECT_THAT(TakeOfferCounts(), ElementsAre(1));
  Apply(AddAgent(2));
  EXPECT_THAT(TakeOfferCounts(), ElementsAre(1));
}

TEST_F(RunsTest, ResumeEndsARecovery) {
  Start();
  Apply(ParseEvent("recover { expected_agents: 2 }"));
  Apply(ParseRequest("framework add f roles=r\nagent add a resources=cpus:1"));
  Apply(ParseEvent("resume {}"));
  EXPECT_THAT(TakeOfferCounts(), ElementsAre(1));
}

TEST_F(RunsTest, ManualModeRunsAndAdvancesOnlyOnEvents) {
  Start({.automatic_runs = false});
  Apply(ParseRequest("framework add f roles=r\nagent add a resources=cpus:1"));
  Advance(1h);
  Apply(ParseRequest("allocate"));
  EXPECT_THAT(TakeOfferCounts(), ElementsAre(1));
  Decline(5);
  Advance(1h);
  Apply(ParseRequest("advance 4.999\nallocate\nadvance 0.001\nallocate"));
  EXPECT_THAT(TakeOfferCounts(), ElementsAre(0, 1));
}

TEST_F(RunsTest, UpdatesNameTheEventThatCausedThem) {
  Start();
  MakeOneOffer();
  Parcel<v1::Request> request = ParseRequest("weight r 2\nagent remove a");
  request.edit().set_id(7);
  EXPECT_EQ(CallAllocator(request)->request(), 7U);
  const v1::Updates& updates = *master.inbox->updates.at(0);
  EXPECT_EQ(updates.cause().ShortDebugString(), "request: 7 event: 1");
  EXPECT_FALSE(updates.run());
  EXPECT_EQ(updates.rescinds().at(0).id(), last_offer);
  EXPECT_EQ(ToText(updates.rescinds(0).resources()), "cpus:1");
}

TEST_F(RunsTest, ReportsTaskStartsAndEndsOnRequest) {
  Start({.allocator = {.report_task_lifecycle = true}, .automatic_runs = false});
  Apply(ParseRequest(
      "framework add f roles=r can=preemptible\nagent add a resources=cpus:1\n"
      "restore f t agent=a resources=cpus:1\nask f w cpus:1\nagent remove a\nfinish f *"));
  const auto& updates = master.inbox->updates;
  ASSERT_EQ(updates.size(), 3U);
  const v1::Task& task = updates[0]->launches().at(0).task();
  EXPECT_EQ(task.role(), "r");
  EXPECT_TRUE(task.preemptible());
  EXPECT_EQ(updates[1]->ended().at(0).ShortDebugString(), R"(framework: "f" task: "t" agent: "a")");
  EXPECT_EQ(updates[2]->ended().at(0).ShortDebugString(), R"(framework: "f" task: "w")");
}

TEST_F(RunsTest, OneMessageCarriesARunsOffersAndInverseOffers) {
  Start();
  Apply(ParseRequest(
      "framework add f roles=r\nagent add a resources=cpus:1\nmaintenance a start=60"));
  ASSERT_EQ(master.inbox->updates.size(), 1U);
  const v1::Updates& updates = *master.inbox->updates[0];
  EXPECT_TRUE(updates.run() && !updates.has_cause());
  EXPECT_EQ(updates.offers_size(), 1);
  EXPECT_EQ(updates.inverse_offers().at(0).unavailability().start_seconds(), 60);

  Apply(ParseRequest("answer f a decline"));
  EXPECT_EQ(CallAllocator(ParseEvent("list_inverse_offers {}"))
                ->answers()
                .at(0)
                .inverse_offers()
                .ShortDebugString(),
            R"(statuses { framework: "f" agent: "a" answer: DECLINED })");
}

TEST_F(RunsTest, SendsRateLimitedIncrementalSnapshots) {
  Start({.snapshot_interval = 100ms});
  for (int framework = 0; framework < 100; ++framework) {
    Apply(ParseRequest(absl::StrCat("framework add f", framework, " roles=r")));
    Advance(10ms);
  }
  EXPECT_EQ(metrics.inbox->snapshots.size(), 11U);
  Apply(ParseRequest("framework remove f0"));
  Advance(100ms);
  const v1::Snapshot& snapshot = *metrics.inbox->snapshots.back();
  EXPECT_EQ(snapshot.events(), 101U);
  EXPECT_THAT(snapshot.changes().removed_frameworks(), ElementsAre("f0"));
  EXPECT_THAT(snapshot.changes().frameworks(), IsEmpty());
}

TEST_F(RunsTest, TerminatesWithSubscriber) {
  Start();
  caf::anon_send_exit(master.actor, caf::exit_reason::user_shutdown);
  RunUntilIdle();
  metrics.Send(allocator, ParseRequest("show"));
  RunUntilIdle();
  EXPECT_THAT(metrics.inbox->replies, IsEmpty());
}

TEST_F(RunsTest, RejectsInvalidOptions) {
  for (const AllocatorActorOptions& options :
       {AllocatorActorOptions{.allocator = {.interval = -1s}},
        AllocatorActorOptions{.recovery_factor = 1.5},
        AllocatorActorOptions{.recovery_timeout = -1s}}) {
    EXPECT_FALSE(SpawnAllocator(system(), options, master.actor).ok());
  }
  EXPECT_FALSE(SpawnAllocator(system(), {}, caf::actor()).ok());
}

}  // namespace
}  // namespace allot::test
