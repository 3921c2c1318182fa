// The limits on what schedulers can accumulate, and the offer timeout.
#include <absl/strings/str_cat.h>
#include <allot/translate.h>

#include "tests/master/master_test.h"

namespace allot::test {
namespace {

using namespace std::chrono_literals;

class LimitsTest : public MasterTest {
 public:
  void StartWithLimit(int64_t MasterUsage::* counter, int64_t per_user, int64_t total) {
    MasterOptions options = MakeManualOptions();
    options.max_per_user.*counter = per_user;
    options.max_total.*counter = total;
    Start(options);
  }
  Probe JoinAs(const std::string& framework, const std::string& user) {
    return Join(MakeSubscribe(absl::StrCat(framework, " roles=r suppressed=r user=", user)));
  }
  std::string SendLines(const Probe& peer, const std::string& lines) {
    return SendAndGetErrorCodes(peer, MakePeerRequest(lines));
  }
};

TEST_F(LimitsTest, RefusesAllAsksOfOversizedRequestByDefault) {
  EXPECT_EQ(SendLines(JoinAs("f", "ann"), "ask f a cpus:1 count=1000000\nrevive f\nask f b cpus:1"),
            "PAST_LIMIT PAST_LIMIT");
  EXPECT_EQ(Describe().cluster().asks(), 0);
}

TEST_F(LimitsTest, LimitsAsksPerUserAndInTotal) {
  StartWithLimit(&MasterUsage::asks, 5, 8);
  const Probe first = JoinAs("f", "ann");
  const Probe second = JoinAs("g", "ann");
  const Probe third = JoinAs("h", "bob");
  EXPECT_EQ(SendLines(first, "ask f t cpus:1 count=3"), "");
  EXPECT_EQ(SendLines(second, "ask g t cpus:1 count=3"), "PAST_LIMIT");
  EXPECT_EQ(SendLines(second, "ask g t cpus:1 count=2"), "");
  EXPECT_EQ(SendLines(third, "ask h t cpus:1 count=4"), "PAST_LIMIT");
  Apply("ask f by-operator cpus:1 count=3");
  EXPECT_EQ(SendAndGetErrorCodes(admin, MakeOperatorRequest("ask h t cpus:1")), "PAST_LIMIT");
}

TEST_F(LimitsTest, CountsAsksThatAreInTheSameBatch) {
  StartWithLimit(&MasterUsage::asks, 5, 100);
  const Probe scheduler = JoinAs("f", "ann");
  admin.Send(master.facade, MakeOperatorRequest("show"));  // occupies the allocator
  scheduler.Send(master.facade, MakePeerRequest("ask f a cpus:1 count=3"));
  scheduler.Send(master.facade, MakePeerRequest("ask f b cpus:1 count=3"));
  RunUntilIdle();
  EXPECT_EQ(Describe().cluster().asks(), 3);
}

// A leak or an excess refund of one byte would change the result of one of the last two requests.
TEST_F(LimitsTest, ReleasesExactlyWhatAsksAndTasksWereCharged) {
  StartWithLimit(&MasterUsage::bytes, 5000, 5000);
  const Probe scheduler = JoinAs("f", "ann");
  const auto ask_with_payload = [&](size_t size) {
    Parcel<v1::Request> request = MakePeerRequest("ask f probe cpus:9");
    request.edit().mutable_events(0)->mutable_ask()->set_payload(std::string(size, 'x'));
    const std::string codes = SendAndGetErrorCodes(scheduler, request);
    SendLines(scheduler, "finish f probe");
    return codes;
  };
  size_t largest = 4900;
  ASSERT_EQ(ask_with_payload(largest), "");
  while (ask_with_payload(largest + 1).empty()) ++largest;
  EXPECT_EQ(SendLines(scheduler, "ask f t cpus:1 count=120\nask f t-7 cpus:1"), "IN_USE");
  Apply("agent add n resources=cpus:3\nallocate\nresize f t-1 cpus:0.5\nfinish f t-99");
  Apply(
      "framework update f roles=other user=ann\nframework update f roles=r suppressed=r user=ann");
  Apply("framework add g roles=r user=ann\nask g t cpus:1 count=11\nframework remove g");
  Apply("agent remove n");
  EXPECT_EQ(ask_with_payload(largest), "");
  EXPECT_EQ(ask_with_payload(largest + 1), "PAST_LIMIT");
}

TEST_F(LimitsTest, LimitsFrameworksPerUserAndInTotal) {
  StartWithLimit(&MasterUsage::frameworks, 1, 2);
  Crash(JoinAs("f", "ann").actor);
  const Probe refused = SpawnProbe();
  EXPECT_EQ(SendAndGetErrorCodes(refused, MakeSubscribe("g roles=r user=ann")), "PAST_LIMIT");
  JoinAs("f", "ann");  // a failover adds no framework
  JoinAs("h", "bob");
  EXPECT_EQ(SendAndGetErrorCodes(refused, MakeSubscribe("i roles=r user=cy")), "PAST_LIMIT");
  Apply("framework remove f");
  EXPECT_EQ(SendAndGetErrorCodes(refused, MakeSubscribe("g roles=r user=ann")), "");
}

TEST_F(LimitsTest, LimitsRoleSubscriptions) {
  StartWithLimit(&MasterUsage::roles, 2, 100);
  const Probe scheduler = JoinAs("f", "ann");
  EXPECT_EQ(SendLines(scheduler, "framework update f roles=a,b,c user=ann"), "PAST_LIMIT");
  EXPECT_EQ(SendLines(scheduler, "framework update f roles=a,b user=ann"), "");
}

TEST_F(LimitsTest, LimitsTasksLaunchedFromOffers) {
  StartWithLimit(&MasterUsage::tasks, 1, 100);
  Apply("agent add n resources=cpus:4");
  const Probe scheduler = Join(MakeSubscribe("f roles=r"));
  LaunchTask(scheduler, "t", "cpus:1");
  EXPECT_EQ(
      SendAndGetErrorCodes(scheduler, MakeAccept(AllocateOffers(scheduler).at(0), "u", "cpus:1")),
      "PAST_LIMIT");
}

TEST_F(LimitsTest, LimitsDistinctResourcesOfAgent) {
  Apply("agent add n resources=cpus:100");
  const Probe scheduler = Join(MakeSubscribe("f roles=r"));
  Parcel<v1::Request> request = MakeAccept(AllocateOffers(scheduler).at(0), "t", "cpus:1");
  auto& reserve =
      *request.edit().mutable_events(0)->mutable_accept()->add_steps()->mutable_reserve();
  const v1::Resource resource = ResourcesFromText("cpus(r@p):0.001").value().Get(0);
  for (int i = 0; i < limits::kMaxAgentResources; ++i) *reserve.add_resources() = resource;
  EXPECT_EQ(SendAndGetErrorCodes(scheduler, request), "PAST_LIMIT");
}

TEST_F(LimitsTest, IgnoredOffersTimeOutByDefaultAndAsksArePlaced) {
  Start({});
  Apply("agent add n resources=cpus:4");
  const Probe unresponsive = Join(MakeSubscribe("g roles=a"));
  const Probe scheduler = JoinAs("f", "ann");
  EXPECT_EQ(SendLines(scheduler, "ask f t cpus:1"), "");
  Advance(60s - 1ms);
  EXPECT_EQ(TakeUpdateLines(unresponsive), Lines{"offer n cpus:4"});
  EXPECT_EQ(TakeUpdateLines(scheduler), Lines{});
  Advance(1ms);
  EXPECT_EQ(TakeUpdateLines(unresponsive).at(0), "rescind n");
  EXPECT_EQ(TakeUpdateLines(scheduler), Lines{"launch f t n"});
}

TEST_F(LimitsTest, OfferTimeoutCanBeDisabled) {
  Start({.offer_timeout = std::nullopt});
  Apply("agent add n resources=cpus:4");
  const Probe scheduler = Join(MakeSubscribe("g roles=a"));
  Advance(10min);
  EXPECT_EQ(TakeUpdateLines(scheduler), Lines{"offer n cpus:4"});
}

}  // namespace
}  // namespace allot::test
