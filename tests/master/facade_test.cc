// The facade's routing, permissions, timeouts and limits.
#include <absl/strings/str_cat.h>
#include <allot/limits.h>
#include <allot/translate.h>

#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>

#include "tests/master/master_test.h"

namespace allot::test {
namespace {

using namespace std::chrono_literals;

TEST_F(FacadeTest, RoutesUpdatesToAffectedPeers) {
  const Probe other_agent = Join(MakeRegister("o resources=cpus:2 hostname=h attributes=rack:r1"));
  const Probe other = Join(MakeSubscribe("g roles=s"));
  Apply("allocate");
  const v1::Offer offer = other.inbox->updates.back()->offers(0);
  EXPECT_EQ(offer.hostname(), "h");
  EXPECT_EQ(offer.attributes(0).value(), "r1");
  EXPECT_EQ(SendAndGetErrorCodes(other, MakeAccept(offer.id(), "t", "cpus:2")), "");
  Apply("maintenance o start=9\nallocate\nagent deactivate n");
  EXPECT_EQ(TakeUpdateLines(owner), (Lines{"offer n cpus:4", "rescind n"}));
  EXPECT_EQ(TakeUpdateLines(other), (Lines{"offer o cpus:2", "launch g t o", "inverse o"}));
  EXPECT_EQ(TakeUpdateLines(other_agent), Lines{"launch g t o"});
  EXPECT_EQ(TakeUpdateLines(agent), Lines{});
}

TEST_F(FacadeTest, RestoresFrameworkAndTaskFromLaunch) {
  const v1::Launch launch = RunTask();
  Start(MakeManualOptions());
  Join(MakeRegister("n resources=cpus:4", {launch}));
  const v1::Report report = Describe();
  EXPECT_EQ(report.roles(0).role(), "r");
  EXPECT_EQ(ToText(report.roles(0).held()), "cpus:1");
  const v1::FrameworkReport& framework = report.frameworks(0);
  EXPECT_EQ(framework.user() + " " + framework.group(), "ann eng");
  EXPECT_FALSE(framework.active());
  EXPECT_EQ(framework.roles_size(), 0);
  EXPECT_EQ(SendAndGetErrorCodes(SpawnProbe(), MakeSubscribe("f roles=r user=eve")), "CONFLICT");
}

TEST_F(FacadeTest, RejectsSchedulerEventsForOtherFrameworks) {
  RunTask();
  const OfferId offer = AllocateOffers(owner).at(0);
  const Probe other = Join(MakeSubscribe("g roles=r"));
  EXPECT_EQ(SendAndGetErrorCodes(other, MakeAccept(offer, "u", "cpus:1")), "FORBIDDEN");
  EXPECT_EQ(SendAndGetErrorCodes(
                other, TextRequest(absl::StrCat("events { decline { offers: ", offer, " } }"))),
            "FORBIDDEN");
  for (const char* line :
       {"finish f t", "resize f t cpus:2", "ask f u cpus:1", "suppress f", "revive f", "explain f",
        "framework remove f", "framework update f roles=x", "answer f n accept", "weight r 9",
        "quota r", "agent remove n", "framework add h roles=r", "allocate", "show",
        "restore g u agent=n resources=cpus:1", "resize g u cpus:9 force"}) {
    EXPECT_EQ(SendAndGetErrorCodes(other, MakePeerRequest(line)), "FORBIDDEN") << line;
  }
  EXPECT_EQ(
      SendAndGetErrorCodes(other, TextRequest("events { kill { framework: 'f' task: 't' } }")),
      "FORBIDDEN");
  EXPECT_EQ(SendAndGetErrorCodes(other, MakeTaskEnded("f", "t")), "FORBIDDEN");
  EXPECT_EQ(SendAndGetErrorCodes(other, MakeOperatorRequest("weight r 9")), "FORBIDDEN");
  EXPECT_EQ(SendAndGetErrorCodes(other, MakeSubscribe("f roles=r user=ann group=eng")), "IN_USE");
  EXPECT_EQ(SendAndGetErrorCodes(other, MakePeerRequest("ask g u cpus:1\nfinish * *")), "");
  EXPECT_EQ(Describe().cluster().asks(), 0);
  EXPECT_EQ(GetAllocatedResources(), "cpus:4");
  const auto listed =
      SendAndAwaitReply(other, master.facade, TextRequest("events { list_tasks {} }"));
  EXPECT_EQ(listed->answers(0).tasks().tasks_size(), 0);
}

TEST_F(FacadeTest, RejectsAgentEventsForOtherAgents) {
  RunTask();
  const Probe other = Join(MakeRegister("o resources=cpus:4"));
  EXPECT_EQ(SendAndGetErrorCodes(other, MakeTaskEnded("f", "t")), "UNKNOWN");
  EXPECT_EQ(SendAndGetErrorCodes(agent, MakeTaskEnded("*", "*")), "UNKNOWN");
  EXPECT_EQ(
      SendAndGetErrorCodes(other, MakePeerRequest("resize f t cpus:2\nagent remove n\nfinish f t")),
      "UNKNOWN FORBIDDEN FORBIDDEN");
  EXPECT_EQ(SendAndGetErrorCodes(agent, MakePeerRequest("resize f t cpus:5 force")), "");
  EXPECT_EQ(TakeUpdateLines(owner), Lines{"resize t cpus:5"});
}

TEST_F(FacadeTest, RejectsEventsFromUnregisteredSender) {
  EXPECT_EQ(SendAndGetErrorCodes(SpawnProbe(), MakePeerRequest("agent remove n")), "FORBIDDEN");
  Parcel<v1::Request> request = MakeSubscribe("g roles=a//b");
  request.edit().MergeFrom(*MakePeerRequest("finish f *"));
  request.edit().add_events();
  const Probe unregistered = SpawnProbe();
  EXPECT_EQ(SendAndGetErrorCodes(unregistered, request), "INVALID FORBIDDEN INVALID");
  EXPECT_EQ(SendAndGetErrorCodes(unregistered, MakeSubscribe("g roles=a")), "");
}

TEST_F(FacadeTest, DefersEventsUntilSubscribeIsApplied) {
  Parcel<v1::Request> request = MakeSubscribe("g roles=s suppressed=s");
  request.edit().MergeFrom(
      *MakePeerRequest("ask g w cpus:2 count=2 gang=x\nweight s 2\nexplain g w-1"));
  request.edit().set_id(7);
  const Probe trainer = SpawnProbe();
  const Parcel<v1::Reply> reply = SendAndAwaitReply(trainer, master.facade, request);
  EXPECT_EQ(reply->request(), 7);
  EXPECT_EQ(reply->refusals().at(0).event(), 2);
  EXPECT_EQ(reply->answers().at(0).event(), 3);
  Apply("suppress f\nallocate");
  EXPECT_EQ(
      SendAndGetErrorCodes(trainer, MakePeerRequest("resize g w-1 cpus:1\nresize g w-2 cpus:4")),
      "CONFLICT");
  const Lines both = {"launch g w-1 n", "launch g w-2 n", "resize w-1 cpus:1"};
  EXPECT_EQ(TakeUpdateLines(agent), both);
  EXPECT_THAT(TakeUpdateLines(trainer), testing::IsSupersetOf(both));
}

TEST_F(FacadeTest, ChargesKilledTaskUntilTaskEnded) {
  RunTask();
  EXPECT_EQ(SendAndGetErrorCodes(
                owner, TextRequest("events { kill { task: 't' } } events { kill { task: 'u' } }"
                                   "events { kill { task: '*' } }")),
            "UNKNOWN INVALID");
  EXPECT_EQ(TakeUpdateLines(agent), Lines{"kill t"});
  EXPECT_EQ(GetAllocatedResources(), "cpus:1");
  EXPECT_EQ(SendAndGetErrorCodes(agent, MakeTaskEnded("f", "t")), "");
  EXPECT_EQ(TakeUpdateLines(owner), Lines{"ended t KILLED"});
  EXPECT_EQ(GetAllocatedResources(), "");
}

TEST_F(FacadeTest, KeepsTasksUntilFailoverTimeout) {
  RunTask();
  AllocateOffers(owner);
  Crash(owner.actor);
  EXPECT_EQ(GetAllocatedResources(), "cpus:1");
  EXPECT_FALSE(Describe().frameworks(0).active());
  Advance(10min - 1ms);
  Parcel<v1::Request> subscribe = MakeSubscribe("f roles=r user=ann group=eng");
  subscribe.edit().mutable_events(0)->mutable_subscribe()->set_failover_seconds(5);
  const Probe successor = Join(subscribe);
  Advance(1h);
  Apply("allocate");
  EXPECT_EQ(TakeUpdateLines(successor), (Lines{"launch f t n", "offer n cpus:3"}));
  Crash(successor.actor);
  Advance(4999ms);
  EXPECT_EQ(TakeUpdateLines(agent), Lines{});
  Advance(1ms);
  EXPECT_EQ(TakeUpdateLines(agent), Lines{"ended t KILLED"});
  EXPECT_EQ(Describe().frameworks_size(), 0);
}

TEST_F(FacadeTest, RefusedTakeoverHasNoEffect) {
  AllocateOffers(owner);
  EXPECT_EQ(SendAndGetErrorCodes(SpawnProbe(), MakeSubscribe("f roles=r user=eve")), "CONFLICT");
  EXPECT_EQ(SendAndGetErrorCodes(SpawnProbe(), MakeRegister("n resources=cpus:4 zone=z")),
            "CONFLICT");
  EXPECT_EQ(SendAndGetErrorCodes(SpawnProbe(), MakeRegister("n resources=cpus(a//b):4")),
            "INVALID");
  EXPECT_EQ(TakeUpdateLines(owner), Lines{});
  EXPECT_EQ(TakeUpdateLines(agent), Lines{});
  EXPECT_EQ(GetAllocatedResources(), "cpus:4");
}

TEST_F(FacadeTest, RemovesAgentAfterReregisterTimeout) {
  RunTask();
  AllocateOffers(owner);
  Crash(agent.actor);
  Apply("agent activate n\nallocate");
  EXPECT_EQ(SendAndGetErrorCodes(admin, MakeOperatorRequest("operate n reserve=cpus(r@ops):1")),
            "CONFLICT");
  Advance(10min - 1ms);
  EXPECT_EQ(TakeUpdateLines(owner), Lines{"rescind n"});
  Advance(1ms);
  EXPECT_EQ(TakeUpdateLines(owner), Lines{"ended t LOST"});
  EXPECT_EQ(Describe().cluster().agents(), 0);
}

TEST_F(FacadeTest, SendsMissedUpdatesOnReregistration) {
  for (const char* task : {"finished", "killed", "lost", "shrunk"})
    LaunchTask(owner, task, "cpus:1");
  std::vector<v1::Launch> tasks;
  for (const auto& updates : agent.inbox->updates) {
    for (const v1::Launch& launch : updates->launches()) {
      if (launch.task().task() != "lost") tasks.push_back(launch);
    }
  }
  Crash(agent.actor);
  EXPECT_EQ(
      SendAndGetErrorCodes(owner, MakePeerRequest("finish f finished\nresize f shrunk cpus:0.5")),
      "");
  EXPECT_EQ(SendAndGetErrorCodes(owner, TextRequest("events { kill { task: 'killed' } }")), "");
  TakeUpdateLines(owner);
  const Probe reconnected = Join(MakeRegister("n resources=cpus:4", tasks));
  Advance(1h);
  Apply("allocate");
  EXPECT_EQ(TakeUpdateLines(reconnected), (Lines{"kill killed", "ended finished KILLED",
                                                 "resize shrunk cpus:0.5", "ended lost LOST"}));
  EXPECT_EQ(TakeUpdateLines(owner), (Lines{"ended lost LOST", "offer n cpus:2.5"}));
}

TEST_F(FacadeTest, KeepsAgentDeactivatedOnReregistration) {
  Apply("agent deactivate n");
  Join(MakeRegister("n resources=cpus:4"));
  EXPECT_EQ(TakeUpdateLines(agent), Lines{"REPLACED"});
  EXPECT_THAT(AllocateOffers(owner), testing::IsEmpty());
}

TEST_F(FacadeTest, RemovesPlaceholderFrameworkAfterReportedTimeout) {
  v1::Launch task = MakeReportedTask("g t agent=o role=s resources=cpus:1");
  task.set_failover_seconds(60);
  const Probe other = Join(MakeRegister("o resources=cpus:4", {task}));
  Advance(59s);
  EXPECT_EQ(GetAllocatedResources(), "cpus:1");
  Advance(1s);
  EXPECT_EQ(TakeUpdateLines(other), Lines{"ended t KILLED"});
  EXPECT_EQ(GetAllocatedResources(), "");
}

TEST_F(FacadeTest, InvalidRegistrationChangesNothing) {
  RunTask();
  const v1::Launch task = MakeReportedTask("g t agent=o role=s resources=cpus:1");
  v1::Launch wildcard = task;
  wildcard.mutable_task()->set_framework("*");
  EXPECT_EQ(SendAndGetErrorCodes(SpawnProbe(), MakeRegister("o resources=cpus(a//b):4", {task})),
            "INVALID");
  EXPECT_EQ(SendAndGetErrorCodes(SpawnProbe(), MakeRegister("o resources=cpus:4", {task, task})),
            "INVALID");
  EXPECT_EQ(SendAndGetErrorCodes(SpawnProbe(), MakeRegister("o resources=cpus:4", {wildcard})),
            "INVALID");
  EXPECT_EQ(SendAndGetErrorCodes(SpawnProbe(), MakeRegister("p resources=cpus:4", {task})),
            "INVALID");
  EXPECT_EQ(Describe().frameworks_size(), 1);
  const Probe duplicate_agent = Join(MakeRegister(
      "o resources=cpus:4", {MakeReportedTask("f t agent=o role=r resources=cpus:2")}));
  EXPECT_EQ(TakeUpdateLines(duplicate_agent), Lines{"ended t REJECTED"});
  EXPECT_EQ(GetAllocatedResources(), "cpus:1");
}

TEST_F(FacadeTest, SendsTotalToAgentAfterReservation) {
  Apply("operate n reserve=cpus(r@ops):1");
  EXPECT_EQ(TakeUpdateLines(agent), Lines{"total cpus:3;cpus(r@ops):1"});
}

TEST_F(FacadeTest, AppliesRestoredMaintenanceOnRegistration) {
  EXPECT_EQ(SendAndGetErrorCodes(
                admin, TextRequest("as_operator: true events { restore_maintenance { agent: 'o' "
                                   "unavailability { start_seconds: 9 } } }")),
            "");
  Join(MakeRegister("o resources=cpus:1",
                    {MakeReportedTask("f t agent=o role=r resources=cpus:1")}));
  Apply("allocate");
  EXPECT_THAT(TakeUpdateLines(owner), testing::Contains("inverse o"));
}

TEST_F(FacadeTest, SupportsFrameworksAndAgentsWithoutActors) {
  Apply("suppress f\nagent add m resources=cpus:8\nframework add g roles=s\nask g t cpus:8");
  Apply("allocate");
  Apply("allocate");
  EXPECT_EQ(GetAllocatedResources(),
            "cpus:8");  // and not the offer of n, which nobody would answer
  EXPECT_EQ(
      SendAndGetErrorCodes(
          admin, TextRequest("as_operator: true events { kill { framework: 'g' task: 't' } }")),
      "");
  Advance(1h);
  EXPECT_EQ(GetAllocatedResources(), "");
  Join(MakeRegister("m resources=cpus:8",
                    {MakeReportedTask("g u agent=m role=s resources=cpus:2")}));
  const Probe successor = Join(MakeSubscribe("g roles=s"));
  Apply("allocate");
  EXPECT_EQ(TakeUpdateLines(successor),
            (Lines{"launch g u m", "offer m cpus:6", "offer n cpus:4"}));
}

TEST_F(FacadeTest, KillsVictimAfterEvictionGrace) {
  Apply("quota r guarantees=cpus:4 lend\nsuppress f");
  const Probe borrower = Join(MakeSubscribe("g roles=s suppressed=s can=preemptible"));
  EXPECT_EQ(SendAndGetErrorCodes(borrower, MakePeerRequest("ask g loan cpus:2 count=2")), "");
  Apply("allocate\nask f t cpus:4\nadvance 30");
  TakeUpdateLines(agent);
  TakeUpdateLines(borrower);
  Apply("allocate");
  EXPECT_THAT(TakeUpdateLines(agent),
              testing::UnorderedElementsAre("evict loan-1 r 30", "evict loan-2 r 30"));
  EXPECT_EQ(TakeUpdateLines(borrower).size(), 2);
  const v1::ClusterReport counts = QueryMetrics().state().cluster();
  EXPECT_EQ(std::tuple(counts.loans(), counts.victims(), counts.evictions()), std::tuple(2, 2, 2));
  EXPECT_EQ(SendAndGetErrorCodes(agent, MakeTaskEnded("g", "loan-1")), "");
  Advance(29750ms - 1ms);
  EXPECT_EQ(TakeUpdateLines(agent), Lines{"ended loan-1 EVICTED"});
  Advance(1ms);
  EXPECT_EQ(TakeUpdateLines(agent), Lines{"kill loan-2"});
  EXPECT_EQ(SendAndGetErrorCodes(agent, MakeTaskEnded("g", "loan-2")), "");
  Apply("allocate");
  EXPECT_EQ(TakeUpdateLines(borrower), (Lines{"ended loan-1 EVICTED", "ended loan-2 EVICTED"}));
  EXPECT_EQ(TakeUpdateLines(owner), Lines{"launch f t n"});
}

TEST_F(FacadeTest, RefusesExcessRequestsWithoutDelayingOtherSenders) {
  const Probe other = Join(MakeSubscribe("g roles=s"));
  Parcel<v1::Request> flood;
  for (int i = 0; i < 50; ++i) flood.edit().add_events()->mutable_revive();
  // The first goes to the allocator, and the last is one too many.
  for (size_t i = 0; i < limits::kMaxWaitingRequests + 2; ++i) owner.Send(master.facade, flood);
  other.Send(master.facade, MakePeerRequest("revive g"));
  while (other.inbox->replies.empty()) coordinator().run_once();
  EXPECT_EQ(FormatErrorCodes(*other.inbox->replies[0]), "");
  EXPECT_LT(owner.inbox->replies.size(), 100);
  RunUntilIdle();
  const auto& replies = owner.inbox->replies;
  EXPECT_EQ(replies.size(), limits::kMaxWaitingRequests + 2);
  EXPECT_EQ(
      std::ranges::count_if(replies, [](const auto& reply) { return !reply->refusals().empty(); }),
      1);
  EXPECT_THAT(FormatErrorCodes(*replies[0]), testing::StartsWith("BUSY BUSY"));
}

TEST_F(FacadeTest, LimitsWaitingEvents) {
  for (const size_t waiting : {limits::kMaxWaitingEvents - 1, limits::kMaxWaitingEvents}) {
    const Probe sender = SpawnProbe();
    Parcel<v1::Request> large = MakeOperatorRequest("");
    for (size_t i = 0; i < waiting; ++i) large.edit().add_events()->mutable_resume();
    for (const auto& request : {MakeOperatorRequest("show"), large, MakeOperatorRequest("show")}) {
      sender.Send(master.facade, request);
    }
    RunUntilIdle();
    EXPECT_EQ(FormatErrorCodes(*sender.inbox->replies.at(0)),
              waiting < limits::kMaxWaitingEvents ? "" : "BUSY");
  }
}

TEST_F(FacadeTest, FailsPendingRequestsWhenAllocatorTerminates) {
  caf::error reason;
  master.facade->attach_functor([&](const caf::error& error) { reason = error; });
  caf::anon_send_exit(master.allocator, caf::exit_reason::out_of_workers);
  owner.Send(master.facade, MakePeerRequest("revive f\nsuppress f"));  // in flight
  admin.Send(master.facade, MakeOperatorRequest("show"));              // waiting
  RunUntilIdle();
  EXPECT_EQ(reason, caf::exit_reason::out_of_workers);
  EXPECT_EQ(FormatErrorCodes(*owner.inbox->replies.at(0)), "INTERNAL INTERNAL");
  EXPECT_EQ(FormatErrorCodes(*admin.inbox->replies.at(0)), "INTERNAL");
}

TEST_F(FacadeTest, RejectsInvalidOptions) {
  MasterOptions options;
  options.offer_timeout = 0s;
  EXPECT_THAT(std::string(SpawnMaster(system(), options).status().message()),
              testing::HasSubstr("offer_timeout"));
  options = {};
  options.recovery_factor = 2;
  EXPECT_FALSE(SpawnMaster(system(), options).ok());
}

}  // namespace
}  // namespace allot::test
