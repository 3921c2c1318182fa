// Each reason of docs/explain.md.
#include "tests/allocator/test_allocator.h"

namespace allot::test {
namespace {

// "asker" has an ask "t" for 4 cpus, and "taker" takes offers. Both are in the role "r".
class ExplainTest : public testing::Test, protected TestAllocator {
 protected:
  ExplainTest() : TestAllocator({.region = "home", .agent_order = AgentOrder::kById}) {
    AddAskFramework("asker", "r", {}, "ann", "staff");
    SubmitAsk("asker", "t", "cpus:4");
    EXPECT_OK(AddFramework({"taker", {{.role = "r"}}, "ann", "staff"}));
  }

  Lines ExplainAsk() { return GetReasonLines("asker", "t"); }
  Lines ExplainOffers() { return GetReasonLines("taker"); }
  void ExpectBoth(const std::string& reason) {
    EXPECT_THAT(ExplainAsk(), ElementsAre(reason));
    EXPECT_THAT(ExplainOffers(), ElementsAre(reason + " in=r"));
  }
  void FillAgent(Capabilities can) {
    AddTestAgent("n", "cpus:4");
    AddAskFramework("hog", "other", can);
    RestoreTask("hog", "h", "n", "cpus:4");
  }
};

TEST_F(ExplainTest, NoAgents) { ExpectBoth("no_agents agents=0"); }

TEST_F(ExplainTest, ClearFairOrderAndRunning) {
  AddTestAgent("n", "cpus:8");
  EXPECT_THAT(ExplainAsk(), ElementsAre("clear"));
  AddOfferFramework("first", "a");
  ExpectBoth("fair_order ahead=first ahead_role=a");
  ASSERT_OK(RemoveFramework("first"));
  Allocate();
  EXPECT_THAT(ExplainAsk(), ElementsAre("running agent=n"));
  EXPECT_THAT(ExplainOffers(), ElementsAre("no_room offers=1 agents=1 in=r"));
  ASSERT_OK(Decline(offers, 0s));
  EXPECT_THAT(ExplainOffers(), ElementsAre("clear in=r"));
}

TEST_F(ExplainTest, InactiveSuppressedAndNoRoles) {
  EXPECT_THAT(GetReasonLines("asker"), ElementsAre("suppressed in=r"));
  ASSERT_OK(SetFrameworkActive("asker", false));
  EXPECT_THAT(ExplainAsk(), ElementsAre("inactive"));
  EXPECT_THAT(GetReasonLines("asker"), ElementsAre("inactive"));
  ASSERT_OK(AddFramework({.id = "loner"}));
  EXPECT_THAT(GetReasonLines("loner"), ElementsAre("no_roles"));
}

TEST_F(ExplainTest, Limits) {
  using enum TenantId::Type;
  AddTestAgent("n", "cpus:8");
  RestoreTask("asker", "old", "n", "cpus:2");
  SetLimit("r", "cpus:2");
  ExpectBoth("limit role=r name=cpus used=2 limit=2");
  ASSERT_OK(SetQuota("r", {}));
  ASSERT_OK(SetTenantLimit("/", {kUser, "*"}, ParseTestQuantities("cpus:1")));
  ExpectBoth("user_limit user=ann role=/ name=cpus used=2 limit=1");
  ASSERT_OK(SetTenantLimit("/", {kUser, "*"}, {}));
  ASSERT_OK(SetTenantLimit("r", {kGroup, "staff"}, ParseTestQuantities("cpus:2")));
  ExpectBoth("group_limit group=staff role=r name=cpus used=2 limit=2");
}

TEST_F(ExplainTest, Headroom) {
  AddTestAgent("n", "cpus:8");
  for (const char* role : {"a", "b/c"}) SetGuarantee(role, "cpus:4");
  ExpectBoth("headroom name=cpus for=a,b/c allowed=0");
}

TEST_F(ExplainTest, Reserved) {
  AddTestAgent("n", "cpus(db):8");
  EXPECT_EQ(ExplainAsk().at(0), "reserved for=db agents=1");
  EXPECT_THAT(ExplainOffers(), ElementsAre("reserved for=db agents=1 in=r"));
}

TEST_F(ExplainTest, RegionAndConstraints) {
  ASSERT_OK(AddAgent({.id = "far", .resources = ParseTestResources("cpus:8"), .region = "away"}));
  ExpectBoth("region agents=1 of=1");
  for (const char* id : {"asker", "taker"}) {
    ASSERT_OK(UpdateFramework(
        {id, {{.role = "r", .where = {{{"ssd"}}}}}, "ann", "staff", {.remote = true}}));
  }
  ExpectBoth("constraints agents=1 of=1");
}

TEST_F(ExplainTest, CapabilityMinimumAndFilters) {
  AddTestAgent("gpu", "cpus:1;gpus:1");
  AddTestAgent("crumb-1", "cpus:0.001");
  AddTestAgent("crumb-2", "cpus:0.001");
  AddTestAgent("n", "cpus:1");
  Allocate();
  ASSERT_OK(Decline(offers, 7s));
  EXPECT_THAT(ExplainOffers(),
              ElementsAre("minimum agents=2 in=r", "filtered until=7 agents=1 in=r",
                          "capability needs=gpus agents=1 in=r"));
}

TEST_F(ExplainTest, TooBigAndNoRoom) {
  AddTestAgent("small", "cpus:3");
  EXPECT_THAT(ExplainAsk(), ElementsAre("too_big nearest=small lacks=cpus:1"));
  AddTestAgent("busy", "cpus:4");
  RestoreTask("taker", "x", "busy", "cpus:2.5");
  EXPECT_THAT(ExplainAsk(), ElementsAre("no_room nearest=busy lacks=cpus:2.5"));
}

TEST_F(ExplainTest, Gang) {
  AddTestAgent("n", "cpus:3");
  SubmitAsk("asker", "w", "cpus:2", 2, "g");
  EXPECT_THAT(GetReasonLines("asker", "w-1"), ElementsAre("gang gang=g members=2"));
  SubmitAsk("asker", "chief", "cpus:5", {}, "g");
  EXPECT_THAT(GetReasonLines("asker", "w-1"),
              ElementsAre("gang gang=g members=3 member=chief", "too_big nearest=n lacks=cpus:2"));
}

TEST_F(ExplainTest, ReportsPreemptionStages) {
  FillAgent({.preemptible = true});
  SetGuarantee("r", "cpus:4");
  EXPECT_EQ(ExplainAsk().back(), "preempt_after until=30");
  Advance(30s);
  EXPECT_EQ(ExplainAsk().back(), "preempting tasks=hog/h");
  EXPECT_EQ(RunAndAudit().evictions.at(0).for_role, "r");
  EXPECT_THAT(ExplainAsk(), ElementsAre("victims tasks=hog/h"));
  ASSERT_OK(Finish("hog", "h"));
  EXPECT_THAT(ExplainAsk(), ElementsAre("clear"));
}

TEST_F(ExplainTest, NoVictims) {
  FillAgent({});
  SetGuarantee("r", "cpus:4");
  Advance(30s);
  EXPECT_EQ(ExplainAsk().back(), "no_victims not_preemptible=1 guaranteed=0 not_owed=0 allowed=0");
}

TEST_F(ExplainTest, HoldingAndHeld) {
  FillAgent({});
  Advance(60s);
  Allocate();
  ASSERT_OK(Resize("hog", "h", ParseTestQuantities("cpus:1")));
  SubmitAsk("hog", "small", "cpus:1");
  EXPECT_EQ(ExplainAsk().back(), "holding agents=n until=660");
  const std::string held = "held agents=1 agent=n framework=asker task=t";
  EXPECT_EQ(GetReasonLines("hog", "small").at(0), held);
  EXPECT_THAT(ExplainOffers(), ElementsAre(held + " in=r"));
}

TEST_F(ExplainTest, NamesUnansweredOffersAndTheirFramework) {
  ASSERT_OK(SetFrameworkActive("asker", false));
  AddTestAgent("n", "cpus:4");
  AddOfferFramework("idle", "a");
  Allocate();
  ASSERT_OK(SetFrameworkActive("asker", true));
  EXPECT_THAT(ExplainAsk(), ElementsAre("offered frameworks=idle offers=1 agents=1"));
  EXPECT_THAT(ExplainOffers(), Contains("offered frameworks=idle offers=1 agents=1 in=r"));
}

TEST_F(ExplainTest, SaysThatRequestExceedsLimit) {
  AddTestAgent("n", "cpus:8");
  SetLimit("r", "cpus:3");
  EXPECT_THAT(ExplainAsk(), ElementsAre("limit role=r name=cpus used=0 limit=3"));
  EXPECT_EQ(Explain("asker", "t")->front().sentence,
            "It requests 4 cpus, which exceeds the limit of 3 for the role r.");
}

TEST_F(ExplainTest, NamesInactiveAgentThatWouldFit) {
  AddTestAgent("small", "cpus:2");
  AddTestAgent("large", "cpus:4");
  ASSERT_OK(SetAgentActive("large", false));
  EXPECT_THAT(ExplainAsk(), ElementsAre("inactive_agents agents=large"));
}

TEST_F(ExplainTest, OmitsPreemptionForOversizedAsk) {
  AddTestAgent("n", "cpus:2");
  SetGuarantee("r", "cpus:4");
  EXPECT_THAT(ExplainAsk(), ElementsAre("too_big nearest=n lacks=cpus:2"));
}

TEST_F(ExplainTest, SuggestsResourceNameForMisspelling) {
  AddTestAgent("n", "cpus:2;gpus:1");
  SubmitAsk("asker", "typo", "gpu:1");
  EXPECT_THAT(GetReasonLines("asker", "typo"),
              ElementsAre("too_big nearest=n lacks=gpu:1 suggest=gpus"));
}

TEST_F(ExplainTest, RejectsUnknownIds) {
  EXPECT_EQ(Explain("nobody").status().code(), StatusCode::kNotFound);
  EXPECT_EQ(Explain("asker", "nothing").status().code(), StatusCode::kNotFound);
}

}  // namespace
}  // namespace allot::test
