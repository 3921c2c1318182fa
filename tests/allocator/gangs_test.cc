// The search for a gang's placement, checked against brute force and against planted solutions.
#include "tests/allocator/test_allocator.h"

namespace allot::test {
namespace {

using GangSize = std::array<int, 2>;  // cpus and mem

std::string FormatGangSize(const GangSize& size) {
  return StrCat("cpus:", size[0], ";mem:", size[1]);
}

GangSize DrawGangSize(RandomGenerator& random, int min_value, int max_value) {
  return {random.UniformInt(min_value, max_value), random.UniformInt(min_value, max_value)};
}

// Whether at least `required_count` of `members` fit `free` together.
bool FitsByBruteForce(std::span<const GangSize> members, int64_t required_count,
                      std::vector<GangSize>& free) {
  if (required_count <= 0) return true;
  if (std::ssize(members) < required_count) return false;
  for (GangSize& agent : free) {
    const GangSize before = agent;
    agent = {agent[0] - members[0][0], agent[1] - members[0][1]};
    const bool fits = agent[0] >= 0 && agent[1] >= 0 &&
                      FitsByBruteForce(members.subspan(1), required_count - 1, free);
    agent = before;
    if (fits) return true;
  }
  return FitsByBruteForce(members.subspan(1), required_count, free);
}

TEST(GangsTest, StartsExactlyIfEnoughMembersFitInAnyWay) {
  std::array<int, 2> outcome_counts{};
  ForSeeds(300, [&](int seed) {
    RandomGenerator random(seed);
    TestAllocator allocator({.placement = random.PickOne({Placement::kPack, Placement::kSpread})});
    std::vector<GangSize> agents(random.UniformInt(2, 4));
    for (size_t i = 0; i < agents.size(); ++i) {
      agents[i] = DrawGangSize(random, 5, 12);
      allocator.AddTestAgent(StrCat("n", i), FormatGangSize(agents[i]));
    }
    allocator.AddAskFramework("f", "r");
    std::vector<GangSize> members(random.UniformInt(2, 3) * agents.size());
    const int min_members = random.DrawOneIn(3) ? static_cast<int>(members.size()) - 1 : 0;
    for (size_t i = 0; i < members.size(); ++i) {
      members[i] = i > 0 && random.DrawOneIn(3) ? members[i - 1] : DrawGangSize(random, 1, 5);
      EXPECT_OK(allocator.Ask({.framework = "f",
                               .task = StrCat("t", i),
                               .size = ParseTestQuantities(FormatGangSize(members[i])),
                               .gang = "g",
                               .min_members = static_cast<uint32_t>(min_members)}));
    }
    const int64_t required_count = min_members > 0 ? min_members : std::ssize(members);
    const bool fits = FitsByBruteForce(members, required_count, agents);
    ++outcome_counts[fits ? 1 : 0];
    const int64_t placed_count = std::ssize(allocator.RunAndAudit().placements);
    EXPECT_TRUE(fits ? placed_count >= required_count : placed_count == 0) << DumpState(allocator);
  });
  EXPECT_THAT(outcome_counts, testing::Each(testing::Gt(0)));
}

// Each class of agents has exactly the resources of some members.
TEST(GangsTest, LargeGangFillsAgentClassesExactly) {
  ForSeeds(20, [&](int seed) {
    RandomGenerator random(seed);
    TestAllocator allocator({.placement = random.PickOne({Placement::kPack, Placement::kSpread})});
    const std::array sizes = {DrawGangSize(random, 1, 8), DrawGangSize(random, 1, 8),
                              DrawGangSize(random, 1, 8)};
    std::array<uint32_t, 3> member_counts{};
    for (int agent_class = random.UniformInt(2, 4); agent_class > 0; --agent_class) {
      const int agent_count = random.UniformInt(5, 40);
      GangSize total{};
      for (int i = random.UniformInt(2, 4); i > 0; --i) {
        const int index = random.UniformInt(0, 2);
        total = {total[0] + sizes[index][0], total[1] + sizes[index][1]};
        member_counts[index] += agent_count;
      }
      for (int i = 0; i < agent_count; ++i)
        allocator.AddTestAgent(StrCat("n", agent_class, "-", i), FormatGangSize(total));
    }
    allocator.AddAskFramework("f", "r");
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (member_counts[i] > 0)
        allocator.SubmitAsk("f", StrCat("t", i), FormatGangSize(sizes[i]), member_counts[i], "g");
    }
    EXPECT_EQ(allocator.RunAndAudit().placements.size(),
              member_counts[0] + member_counts[1] + member_counts[2]);
  });
}

}  // namespace
}  // namespace allot::test
