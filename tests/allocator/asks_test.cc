// Asks, gangs, placement, and resizing in place.
#include "tests/allocator/test_allocator.h"

namespace allot::test {
namespace {

class AsksTest : public testing::Test, protected TestAllocator {
 protected:
  AsksTest() { AddAskFramework("f", "eng/ml", {}, "ann", "staff"); }

  // Held and pending, which are the same for the framework, its tenants and its roles.
  std::string Totals() {
    const Report report = Describe();
    const auto text = [](const auto& of) {
      return StrCat(FormatQuantities(of.held), "|", FormatQuantities(of.pending));
    };
    std::string totals = text(report.cluster);
    EXPECT_EQ(text(report.frameworks.at(0)), totals);
    for (const size_t i : {0, 1}) {
      EXPECT_EQ(text(report.roles.at(i)), totals);
      EXPECT_EQ(text(report.tenants.at(i)), totals);
    }
    EXPECT_OK(Audit());
    return totals;
  }
};

TEST_F(AsksTest, OrdersByPriorityThenAge) {
  AddTestAgent("n", "cpus:2");
  SubmitAsk("f", "old", "cpus:1");
  SubmitAsk("f", "young", "cpus:1");
  ASSERT_OK(Ask(
      {.framework = "f", .task = "urgent", .size = ParseTestQuantities("cpus:1"), .priority = 1}));
  ASSERT_OK(Ask(
      {.framework = "f", .task = "vast", .size = ParseTestQuantities("cpus:3"), .priority = 2}));
  EXPECT_THAT(Allocate(), ElementsAre("place f old n cpus:1", "place f urgent n cpus:1"));
  EXPECT_EQ(Totals(), "cpus:2|cpus:4");
  ASSERT_OK(Finish("f", "vast"));
  EXPECT_EQ(Totals(), "cpus:2|cpus:1");
}

TEST_F(AsksTest, PlacesGangAtomically) {
  AddTestAgent("a", "cpus:2");
  SubmitAsk("f", "w", "cpus:2", 2, "g");
  EXPECT_THAT(Allocate(), IsEmpty());
  AddTestAgent("b", "cpus:2");
  EXPECT_THAT(Allocate(), ElementsAre("place f w-1 a cpus:2", "place f w-2 b cpus:2"));
}

TEST_F(AsksTest, PackPrefersAgentWithoutGpus) {
  AddTestAgent("a-gpu", "cpus:4;gpus:1");
  AddTestAgent("b", "cpus:2");
  RestoreTask("f", "t", "a-gpu", "cpus:2");
  SubmitAsk("f", "w", "cpus:2", 2);
  EXPECT_THAT(Allocate(), ElementsAre("place f w-1 b cpus:2", "place f w-2 a-gpu cpus:2"));
}

TEST_F(AsksTest, ResizeRejectsGrowthAboveLimit) {
  AddTestAgent("n", "cpus:100");
  SetLimit("eng", "cpus:10");
  SubmitAsk("f", "t", "cpus:4", 2);
  Allocate();
  EXPECT_OK(Resize("f", "t-1", ParseTestQuantities("cpus:6")));
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_EQ(Resize("f", "t-2", ParseTestQuantities("cpus:6")).code(),
              StatusCode::kFailedPrecondition);
  }
  EXPECT_EQ(Totals(), "cpus:10|");
  EXPECT_OK(Resize("f", "t-1", ParseTestQuantities("cpus:3")));
  EXPECT_OK(Resize("f", "t-2", ParseTestQuantities("cpus:6")));
  EXPECT_EQ(Totals(), "cpus:9|");
  ASSERT_OK(Finish("f", "*"));
  EXPECT_EQ(Totals(), "|");
}

TEST_F(AsksTest, ForcedResizeOvercommitsAgent) {
  AddTestAgent("n", "cpus:4");
  RestoreTask("f", "t", "n", "cpus:2");
  EXPECT_EQ(Resize("f", "t", ParseTestQuantities("cpus:6")).code(),
            StatusCode::kFailedPrecondition);
  EXPECT_OK(Resize("f", "t", ParseTestQuantities("cpus:6"), /*force=*/true));
  EXPECT_EQ(Totals(), "cpus:6|");
  ASSERT_OK(Finish("f", "t"));
  EXPECT_EQ(DescribeAgent("n")->free, ParseTestResources("cpus:4"));
}

TEST_F(AsksTest, ResizePreservesQueuePosition) {
  AddTestAgent("n", "cpus:2");
  SubmitAsk("f", "old", "cpus:9");
  SubmitAsk("f", "young", "cpus:2");
  ASSERT_OK(Resize("f", "old", ParseTestQuantities("cpus:2")));
  EXPECT_EQ(Totals(), "|cpus:4");
  EXPECT_EQ(Resize("f", "old", {}).code(), StatusCode::kInvalidArgument);
  EXPECT_EQ(Resize("f", "none", ParseTestQuantities("cpus:1")).code(), StatusCode::kNotFound);
  EXPECT_THAT(Allocate(), ElementsAre("place f old n cpus:2"));
}

TEST(PlacementTest, ResizeUpdatesAgentIndex) {
  for (const auto& [placement, before, after] :
       {std::tuple(Placement::kPack, "b", "a"), std::tuple(Placement::kSpread, "a", "b"),
        std::tuple(Placement::kFirstFit, "a", "a")}) {
    TestAllocator allocator({.placement = placement});
    allocator.AddAskFramework("f", "r");
    for (const char* agent : {"a", "b"}) allocator.AddTestAgent(agent, "cpus:10");
    allocator.RestoreTask("f", "grows", "a", "cpus:1");
    allocator.RestoreTask("f", "stays", "b", "cpus:4");
    allocator.SubmitAsk("f", "first", "cpus:1");
    EXPECT_EQ(allocator.RunAndAudit().placements.at(0).agent, before);
    ASSERT_OK(allocator.Resize("f", "grows", ParseTestQuantities("cpus:7")));
    allocator.SubmitAsk("f", "second", "cpus:1");
    EXPECT_EQ(allocator.RunAndAudit().placements.at(0).agent, after);
  }
}

}  // namespace
}  // namespace allot::test
