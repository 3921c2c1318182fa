// Concurrent requests, in both orders, and in each way that the facade may batch them.
#include <absl/strings/str_cat.h>
#include <allot/translate.h>

#include "tests/master/master_test.h"

namespace allot::test {
namespace {

using namespace std::chrono_literals;

enum class Timing : uint8_t { kSequential, kConcurrent, kInOneBatch };

struct RacingRequest {
  Probe sender;
  Parcel<v1::Request> request;
};

class RaceTest : public MasterTest, public testing::WithParamInterface<std::tuple<bool, Timing>> {
 public:
  static bool IsRequestFirst() { return std::get<bool>(GetParam()); }

  // Returns the refusal codes of `request`. `competing_request` must be applied.
  std::string Race(const RacingRequest& request, const RacingRequest& competing_request) {
    const Timing timing = std::get<Timing>(GetParam());
    if (timing == Timing::kInOneBatch)
      SpawnProbe().Send(master.facade, MakeOperatorRequest("show"));
    for (const RacingRequest* racing : {IsRequestFirst() ? &request : &competing_request,
                                        IsRequestFirst() ? &competing_request : &request}) {
      racing->sender.Send(master.facade, racing->request);
      if (timing == Timing::kSequential) RunUntilIdle();
    }
    RunUntilIdle();
    EXPECT_EQ(FormatErrorCodes(*competing_request.sender.inbox->replies.at(0)), "");
    return FormatErrorCodes(*request.sender.inbox->replies.at(0));
  }

  std::string RaceAccept(const RacingRequest& competing_request) {
    return Race({owner, MakeAccept(AllocateOffers(owner).at(0), "t", "cpus:1")}, competing_request);
  }

  Probe agent = Join(MakeRegister("n resources=cpus:4"));
  Probe owner = Join(MakeSubscribe("f roles=r user=ann"));
  Probe other_sender = SpawnProbe();
};

INSTANTIATE_TEST_SUITE_P(Orders, RaceTest,
                         testing::Combine(testing::Bool(),
                                          testing::Values(Timing::kSequential, Timing::kConcurrent,
                                                          Timing::kInOneBatch)));

TEST_P(RaceTest, AcceptAgainstRescind) {
  const std::string refused =
      RaceAccept({other_sender, MakeOperatorRequest("agent update n resources=cpus:4")});
  EXPECT_EQ(refused, IsRequestFirst() ? "" : "UNKNOWN");
  EXPECT_EQ(TakeUpdateLines(owner), Lines{IsRequestFirst() ? "launch f t n" : "rescind n"});
  EXPECT_THAT(TakeUpdateLines(agent),
              testing::Contains("launch f t n").Times(IsRequestFirst() ? 1 : 0));
  EXPECT_EQ(GetAllocatedResources(), IsRequestFirst() ? "cpus:1" : "");
}

TEST_P(RaceTest, AcceptAgainstAgentRemoval) {
  EXPECT_EQ(RaceAccept({other_sender, MakeOperatorRequest("agent remove n")}),
            IsRequestFirst() ? "" : "UNKNOWN");
  EXPECT_EQ(TakeUpdateLines(owner),
            IsRequestFirst() ? (Lines{"launch f t n", "ended t LOST"}) : Lines{"rescind n"});
  EXPECT_EQ(TakeUpdateLines(agent).back(), "REMOVED");
  EXPECT_EQ(GetAllocatedResources(), "");
}

TEST_P(RaceTest, AcceptAgainstFrameworkRemoval) {
  EXPECT_EQ(RaceAccept({other_sender, MakeOperatorRequest("framework remove f")}),
            IsRequestFirst() ? "" : "FORBIDDEN");
  EXPECT_EQ(TakeUpdateLines(agent),
            IsRequestFirst() ? (Lines{"launch f t n", "ended t KILLED"}) : Lines{});
  EXPECT_EQ(TakeUpdateLines(owner).back(), "REMOVED");
  EXPECT_EQ(GetAllocatedResources(), "");
}

TEST_P(RaceTest, AcceptAgainstTheOfferTimeout) {
  MasterOptions options = MakeManualOptions();
  options.offer_timeout = 2s;
  Start(options);
  agent = Join(MakeRegister("n resources=cpus:4"));
  owner = Join(MakeSubscribe("f roles=r"));
  const Parcel<v1::Request> accept = MakeAccept(AllocateOffers(owner).at(0), "t", "cpus:1");
  Advance(1999ms);
  if (IsRequestFirst()) {
    owner.Send(master.facade, accept);
    coordinator().run_once();  // the facade has it, and the allocator not yet
  }
  if (std::get<Timing>(GetParam()) == Timing::kSequential) RunUntilIdle();
  coordinator().advance_time(1ms);
  if (std::get<Timing>(GetParam()) != Timing::kInOneBatch) RunUntilIdle();
  if (!IsRequestFirst()) owner.Send(master.facade, accept);
  RunUntilIdle();
  EXPECT_EQ(FormatErrorCodes(*owner.inbox->replies.at(0)), IsRequestFirst() ? "" : "UNKNOWN");
  EXPECT_EQ(TakeUpdateLines(owner), Lines{IsRequestFirst() ? "launch f t n" : "rescind n"});
  EXPECT_EQ(GetAllocatedResources(), IsRequestFirst() ? "cpus:1" : "");
}

TEST_P(RaceTest, AcceptAgainstSchedulerReplacement) {
  EXPECT_EQ(RaceAccept({other_sender, MakeSubscribe("f roles=r user=ann")}),
            IsRequestFirst() ? "" : "FORBIDDEN");
  EXPECT_EQ(TakeUpdateLines(owner).back(), "REPLACED");
  EXPECT_EQ(TakeUpdateLines(other_sender),
            (Lines{"joined", IsRequestFirst() ? "launch f t n" : "rescind n"}));
  EXPECT_EQ(GetAllocatedResources(), IsRequestFirst() ? "cpus:1" : "");
}

TEST_P(RaceTest, DeclineAgainstTheRescindOfOneOfItsOffers) {
  Apply("agent add m resources=cpus:2\nagent add o resources=cpus:2");
  Parcel<v1::Request> request;
  v1::Decline& decline = *request.edit().add_events()->mutable_decline();
  for (const OfferId offer : AllocateOffers(owner)) decline.add_offers(offer);
  ASSERT_EQ(decline.offers_size(), 3);
  EXPECT_EQ(Race({owner, request}, {other_sender, MakeOperatorRequest("agent deactivate o")}), "");
  EXPECT_EQ(GetAllocatedResources(), "");
  EXPECT_EQ(SendAndGetErrorCodes(owner, request), "UNKNOWN");
}

TEST_P(RaceTest, TaskEndAgainstFrameworkRemoval) {
  LaunchTask(owner, "t", "cpus:1");
  const std::string refused = Race({agent, MakeTaskEnded("f", "t")},
                                   {other_sender, MakeOperatorRequest("framework remove f")});
  EXPECT_EQ(refused, IsRequestFirst() ? "" : "UNKNOWN");
  EXPECT_EQ(TakeUpdateLines(agent),
            (Lines{"launch f t n", IsRequestFirst() ? "ended t EXITED" : "ended t KILLED"}));
  const v1::Report report = Describe();
  EXPECT_EQ(ToText(report.cluster().held()), "");
  EXPECT_EQ(report.roles_size() + report.tenants_size() + report.frameworks_size(), 0);
}

TEST_P(RaceTest, TaskEndAgainstTheReuseOfItsId) {
  LaunchTask(owner, "t", "cpus:1");
  Parcel<v1::Request> ended = MakeTaskEnded("f", "t");
  ended.edit().mutable_events(0)->mutable_task_ended()->set_serial(
      agent.inbox->updates.back()->launches(0).serial());
  const RacingRequest reuse = {
      other_sender, MakeOperatorRequest("finish f *\nrestore f t agent=n resources=cpus:2")};
  EXPECT_EQ(Race({agent, ended}, reuse), IsRequestFirst() ? "" : "UNKNOWN");
  EXPECT_EQ(GetAllocatedResources(), "cpus:2");
  EXPECT_EQ(TakeUpdateLines(agent).back(), "launch f t n");
}

TEST_P(RaceTest, ReportOfTasksAgainstTheirFrameworksSubscription) {
  v1::Launch task = MakeReportedTask("g t agent=m role=team resources=cpus:3");
  task.set_user("bob");
  const Probe reporter = SpawnProbe();
  EXPECT_EQ(Race({reporter, MakeRegister("m resources=cpus:4", {task})},
                 {other_sender, MakeSubscribe("g roles=team user=bob")}),
            "");
  EXPECT_EQ(TakeUpdateLines(other_sender), (Lines{"joined", "launch g t m"}));
  EXPECT_EQ(TakeUpdateLines(reporter), Lines{"joined"});
  Advance(1h);
  const v1::Report report = Describe();
  EXPECT_EQ(ToText(report.roles(1).held()), "cpus:3");
  EXPECT_EQ(ToText(report.tenants(1).held()), "cpus:3");
  EXPECT_TRUE(report.frameworks(1).active());
}

TEST_P(RaceTest, ReportOfATaskAgainstANewAskForIt) {
  const RacingRequest report = {
      other_sender, MakeRegister("m resources=cpus:4",
                                 {MakeReportedTask("f t agent=m role=r resources=cpus:3")})};
  EXPECT_EQ(Race({owner, MakePeerRequest("ask f t cpus:3")}, report),
            IsRequestFirst() ? "" : "IN_USE");
  EXPECT_EQ(TakeUpdateLines(owner).back(), "launch f t m");
  EXPECT_EQ(GetAllocatedResources(), "cpus:3");
  EXPECT_EQ(Describe().cluster().asks(), 0);
}

TEST_P(RaceTest, TwoSchedulersSubscribeAtOnce) {
  const Probe request = SpawnProbe();
  EXPECT_EQ(Race({request, MakeSubscribe("g roles=r")}, {other_sender, MakeSubscribe("g roles=r")}),
            "");
  EXPECT_EQ(TakeUpdateLines(IsRequestFirst() ? request : other_sender),
            (Lines{"joined", "REPLACED"}));
  EXPECT_EQ(TakeUpdateLines(IsRequestFirst() ? other_sender : request), Lines{"joined"});
}

}  // namespace
}  // namespace allot::test
