// Who is offered an agent, and what an answer does.
#include "tests/allocator/test_allocator.h"

namespace allot::test {
namespace {

// One framework, "f", in the role "r".
class OffersTest : public testing::Test, protected TestAllocator {
 protected:
  OffersTest() : TestAllocator({.region = "home", .agent_order = AgentOrder::kById}) {
    AddOfferFramework("f", "r");
  }

  // The agents that a run offers. The offers are then declined, with no filter.
  Lines Offered() {
    Lines agents;
    for (const Offer& offer : RunAndAudit().offers) {
      agents.push_back(offer.agent);
      EXPECT_OK(Decline({&offer.id, 1}, 0s));
    }
    return agents;
  }
  void Resubscribe(Subscription subscription, Capabilities can = {}) {
    subscription.role = "r";
    EXPECT_OK(UpdateFramework({.id = "f", .roles = {std::move(subscription)}, .can = can}));
  }
  Step MakeStep(Step::Type type, absl::string_view resources) {
    return {type, ParseTestResources(resources), "t"};
  }
  std::string Total() { return DescribeAgent("n")->agent.resources.ToString(); }
};

TEST_F(OffersTest, OnlyUsableAgentsAreOffered) {
  for (const char* agent : {"a", "b", "c"}) AddTestAgent(agent, "cpus:1");
  ASSERT_OK(SetAgentActive("a", false));
  ASSERT_OK(SetWhitelist(Lines{"a", "b"}));
  EXPECT_THAT(Offered(), ElementsAre("b"));
  ASSERT_OK(SetWhitelist(std::nullopt));
  ASSERT_OK(SetAgentActive("a", true));
  EXPECT_THAT(Offered(), ElementsAre("a", "b", "c"));
}

TEST_F(OffersTest, GpusAndRemoteRegionsNeedTheirCapabilities) {
  AddTestAgent("gpu", "cpus:1;gpus:1");
  ASSERT_OK(AddAgent({.id = "far", .resources = ParseTestResources("cpus:1"), .region = "away"}));
  EXPECT_THAT(Offered(), IsEmpty());
  Resubscribe({}, {.gpus = true});
  EXPECT_THAT(Offered(), ElementsAre("gpu"));
  Resubscribe({}, {.remote = true});
  EXPECT_THAT(Offered(), ElementsAre("far"));
}

TEST_F(OffersTest, OmitsUnusableResources) {
  AddTestAgent("n", "cpus:1;cpus[revocable]:2;mem(other):64;mem(r):32");
  EXPECT_THAT(Allocate(), ElementsAre("offer f r n cpus:1;mem(r):32"));
  Resubscribe({}, {.revocable = true});
  EXPECT_THAT(Allocate(), ElementsAre("offer f r n cpus[revocable]:2"));
}

TEST_F(OffersTest, ConstraintsAreGroupsOfTerms) {
  using enum Constraint::Test;
  ASSERT_OK(AddAgent(
      {.id = "a", .resources = ParseTestResources("cpus:1"), .attributes = {{"rack", "k1"}}}));
  ASSERT_OK(AddAgent(
      {.id = "b", .resources = ParseTestResources("cpus:1"), .attributes = {{"rack", "k12"}}}));
  AddTestAgent("c", "cpus:1");
  Resubscribe({.where = {{{"rack", kMatches, "k."}}}});
  EXPECT_THAT(Offered(), ElementsAre("a"));
  Resubscribe({.where = {{{"rack", kExists}, {"@hostname", kDiffers, "a"}}, {{"rack", kAbsent}}}});
  EXPECT_THAT(Offered(), ElementsAre("b", "c"));
  ASSERT_OK(UpdateAgent("a", {.attributes = Attributes()}));
  EXPECT_THAT(Offered(), ElementsAre("a", "b", "c"));
}

TEST_F(OffersTest, RejectsEmptyConstraintGroup) {
  EXPECT_EQ(AddFramework({"empty", {{.role = "r", .where = ConstraintGroups(1)}}}).code(),
            StatusCode::kInvalidArgument);
}

TEST_F(OffersTest, OfferContainsMinimum) {
  AddTestAgent("crumbs", "cpus:0.009;mem:31");
  AddTestAgent("small", "cpus:1");
  AddTestAgent("ports", "ports:[1-3]");
  EXPECT_THAT(Offered(), ElementsAre("small"));
  Resubscribe({.minimums = {{ParseTestQuantities("cpus:2"), ParseTestQuantities("ports:3")}}});
  EXPECT_THAT(Offered(), ElementsAre("ports"));
}

TEST_F(OffersTest, FilterEndsAtDeadlineOnLargerOfferOrOnRevive) {
  AddTestAgent("n", "cpus:2");
  RestoreTask("f", "t", "n", "cpus:1");
  const auto refuse = [&] {
    ASSERT_EQ(Allocate().size(), 1);
    ASSERT_OK(Decline(offers, 10s));
    Advance(9999ms);
    EXPECT_THAT(Allocate(), IsEmpty());
  };
  refuse();
  Advance(1ms);
  refuse();
  ASSERT_OK(Finish("f", "t"));
  refuse();
  ASSERT_OK(Revive("f"));
  refuse();
}

TEST_F(OffersTest, SuppressStopsOffersAndDeactivateRescinds) {
  AddTestAgent("n", "cpus:1");
  ASSERT_OK(Suppress("f"));
  EXPECT_THAT(Allocate(), IsEmpty());
  ASSERT_OK(Revive("f"));
  EXPECT_EQ(Allocate().size(), 1);
  ASSERT_OK(SetFrameworkActive("f", false));
  EXPECT_THAT(Allocate(), ElementsAre("rescind f r n cpus:1"));
}

TEST_F(OffersTest, SendsOneInverseOfferUntilAnswered) {
  AddTestAgent("n", "cpus:1");
  RestoreTask("f", "t", "n", "cpus:1");
  ASSERT_OK(SetMaintenance("n", Unavailability{60s}));
  EXPECT_THAT(Allocate(), ElementsAre("inverse f n"));
  EXPECT_THAT(Allocate(), IsEmpty());
  ASSERT_OK(AnswerInverseOffer("f", "n", false, 5s));
  EXPECT_EQ(InverseOfferStatuses().at(0).answer, InverseOfferStatus::Answer::kDeclined);
  EXPECT_THAT(Allocate(), IsEmpty());
  Advance(5s);
  EXPECT_THAT(Allocate(), ElementsAre("inverse f n"));
}

TEST_F(OffersTest, OperationsUpdateAgentAndRole) {
  using enum Step::Type;
  const char* volume = "disk(r@me)[volume=v]:4";
  AddTestAgent("n", "cpus:1;disk:10");
  Allocate();
  ASSERT_OK(Accept(offers, std::vector{MakeStep(kReserve, "disk(r@me):4"),
                                       MakeStep(kCreate, volume), MakeStep(kLaunch, volume)}));
  EXPECT_EQ(Total(), StrCat("cpus:1;disk:6;", volume));
  EXPECT_EQ(Describe().roles.at(0).reserved, ParseTestQuantities("disk:4"));
  ASSERT_OK(Finish("f", "t"));
  ASSERT_OK(
      Operate("n", std::vector{MakeStep(kDestroy, volume), MakeStep(kUnreserve, "disk(r@me):4")}));
  EXPECT_EQ(Total(), "cpus:1;disk:10");
  EXPECT_OK(Audit());
}

TEST_F(OffersTest, FailedOperationRejectsWholeAccept) {
  using enum Step::Type;
  AddTestAgent("n", "cpus:2");
  Allocate();
  EXPECT_EQ(
      Accept(offers, std::vector{MakeStep(kReserve, "cpus(r@me):1"), MakeStep(kLaunch, "cpus:2")})
          .code(),
      StatusCode::kFailedPrecondition);
  EXPECT_EQ(Total(), "cpus:2");
  EXPECT_OK(Decline(offers));
}

}  // namespace
}  // namespace allot::test
