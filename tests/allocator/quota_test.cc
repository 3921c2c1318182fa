// Guarantees, limits and headroom, and the two passes that they give a run.
#include "tests/allocator/test_allocator.h"

namespace allot::test {
namespace {

class QuotaTest : public testing::Test, protected TestAllocator {};

TEST_F(QuotaTest, LimitAppliesToSubtree) {
  AddTestAgent("n", "cpus:10;mem:100");
  SetLimit("eng", "cpus:3");
  for (const char* role : {"eng/a", "eng/b"}) AddOfferFramework(role, role);
  RestoreTask("eng/a", "t", "n", "cpus:1");
  EXPECT_THAT(Allocate(), ElementsAre("offer eng/b eng/b n cpus:2;mem:100"));
  SetLimit("eng", "cpus:2");
  EXPECT_THAT(TakeEffectLines(), ElementsAre("rescind eng/b eng/b n cpus:2;mem:100"));
}

TEST_F(QuotaTest, KeepsHeadroomOnUsableAgents) {
  AddTestAgent("n", "cpus:10");
  AddTestAgent("off", "cpus:10");
  ASSERT_OK(SetAgentActive("off", false));
  SetGuarantee("deep/down", "cpus:4");
  AddOfferFramework("f", "other");
  EXPECT_THAT(Allocate(), ElementsAre("offer f other n cpus:6"));
}

TEST_F(QuotaTest, ReservationCountsTowardGuarantee) {
  AddTestAgent("n", "cpus:7;cpus(db):3");
  SetGuarantee("db", "cpus:4");
  AddOfferFramework("f", "other");
  EXPECT_THAT(Allocate(), ElementsAre("offer f other n cpus:6"));
}

TEST_F(QuotaTest, GuaranteePrecedesFairOrder) {
  AddTestAgent("n", "cpus:4");
  AddOfferFramework("idle", "a");
  AddOfferFramework("promised", "b");
  RestoreTask("promised", "t", "n", "cpus:1");
  SetGuarantee("b", "cpus:2");
  EXPECT_THAT(Allocate(), ElementsAre("offer promised b n cpus:3"));
}

TEST_F(QuotaTest, RevocableResourcesAreExemptFromLimits) {
  AddTestAgent("n", "cpus:4;cpus[revocable]:4");
  SetLimit("r", "cpus:0");
  AddOfferFramework("f", "r", {.revocable = true});
  EXPECT_THAT(Allocate(), ElementsAre("offer f r n cpus[revocable]:4"));
}

TEST_F(QuotaTest, AppliesUserAndGroupLimits) {
  using enum TenantId::Type;
  AddTestAgent("n", "cpus:20");
  ASSERT_OK(SetTenantLimit("/", {kUser, "*"}, ParseTestQuantities("cpus:2")));
  ASSERT_OK(SetTenantLimit("/", {kUser, "c"}, ParseTestQuantities("cpus:9")));
  ASSERT_OK(SetTenantLimit("r", {kGroup, "staff"}, ParseTestQuantities("cpus:7")));
  for (const char* user : {"a", "b", "c"}) {
    ASSERT_OK(AddFramework({user, {{.role = "r"}}, user, "staff"}));
  }
  EXPECT_THAT(Allocate(),
              ElementsAre("offer a r n cpus:2", "offer b r n cpus:2", "offer c r n cpus:3"));
}

TEST_F(QuotaTest, RejectsMisspelledResourceName) {
  AddTestAgent("typed", "cpus:1;fpgas:1");
  const Quota quota{.limits = ParseTestQuantities("fgpas:1")};
  EXPECT_EQ(SetQuota("r", quota).message(),
            R"(no agent has a resource "fgpas"; did you mean "fpgas"?)");
  EXPECT_OK(SetQuota("r", {.limits = ParseTestQuantities("gpus:1;licenses:1")}));
}

TEST_F(QuotaTest, RejectsGuaranteeAboveLimit) {
  EXPECT_EQ(SetQuota("r", {ParseTestQuantities("cpus:2"), ParseTestQuantities("cpus:1")}).code(),
            StatusCode::kInvalidArgument);
  EXPECT_EQ(SetQuota("*", {ParseTestQuantities("cpus:1")}).code(), StatusCode::kInvalidArgument);
  EXPECT_THAT(Describe().roles, IsEmpty());
}

}  // namespace
}  // namespace allot::test
