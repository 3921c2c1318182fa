// Under churn, neither a leaf role nor a large ask starves.
#include "tests/allocator/churn_workload.h"

namespace allot::test {
namespace {

constexpr int kUnitsOfEachName = 60;

// Gives each role a weight, and each leaf a framework that always wants more.
void BuildRandomRoleTree(TestAllocator& allocator, ChurnWorkload& workload, RandomGenerator& random,
                         const std::string& prefix, double fraction,
                         std::map<std::string, double>& fair_fractions) {
  std::vector<int> weights(random.UniformInt(2, 3));
  int sum = 0;
  for (int& weight : weights) sum += weight = random.UniformInt(1, 3);
  for (size_t i = 0; i < weights.size(); ++i) {
    const std::string role = StrCat(prefix, "r", i);
    EXPECT_OK(allocator.SetWeight(role, weights[i]));
    fair_fractions[role] = fraction * weights[i] / sum;
    if (std::ranges::count(role, '/') < 2 && random.UniformInt(1, 5) <= 2) {
      BuildRandomRoleTree(allocator, workload, random, role + "/", fair_fractions[role],
                          fair_fractions);
      continue;
    }
    allocator.AddAskFramework(role, role);
    const Quantities size = ParseTestQuantities(
        random.PickOne({"cpus:1", "gpus:1", "cpus:1", "gpus:1", "cpus:1;gpus:1"}));
    for (int job = 0; job <= kUnitsOfEachName; ++job) workload.SubmitRecurringJob(role, size);
  }
}

// The largest deficit of a role's long-run share against its weighted fair share, in tasks.
double WorstShortfall(int seed, Sorter sorter) {
  constexpr int kWarmUp = 20;
  constexpr int kTicks = 40;
  RandomGenerator random(seed);
  TestAllocator allocator({.role_sorter = sorter, .hold_after = std::nullopt});
  allocator.AddTestAgent("n", StrCat("cpus:", kUnitsOfEachName, ";gpus:", kUnitsOfEachName));
  ChurnWorkload workload(allocator, random, 16s);
  std::map<std::string, double> shortfalls;
  BuildRandomRoleTree(allocator, workload, random, "", 1, shortfalls);
  for (int tick = 0; tick < kWarmUp + kTicks; ++tick) {
    workload.Advance(1s);
    workload.Run();
    if (tick < kWarmUp) continue;
    const Report report = allocator.Describe();
    for (const RoleReport& role : report.roles) {
      shortfalls[role.role] -= DominantShare(role.held, report.cluster.total, {}) / kTicks;
    }
  }
  double worst = 0;
  for (const auto& [role, shortfall] : shortfalls) worst = std::max(worst, shortfall);
  return worst * kUnitsOfEachName;
}

TEST(StarvationTest, EachRoleReachesWeightedFairShare) {
  ForSeeds(12, [](int seed) { EXPECT_LE(WorstShortfall(seed, Sorter::kHdrf), 2); });
}

TEST(StarvationTest, DrfMissesWeightedFairShare) {
  int seed = 0;
  while (seed < 50 && WorstShortfall(seed, Sorter::kDrf) <= 2) ++seed;
  EXPECT_LT(seed, 50);
}

enum class CompetingConstraint : uint8_t { kNothing, kIdleGuarantee, kParentsLimit, kUsersLimit };

class LargeAskTest : public testing::TestWithParam<CompetingConstraint> {};

TEST_P(LargeAskTest, StartsDespiteStreamOfSmallAsks) {
  ForSeeds(10, [](int seed) {
    RandomGenerator random(seed);
    TestAllocator allocator({.placement = random.PickOne(
                                 {Placement::kPack, Placement::kSpread, Placement::kFirstFit})});
    const int agents = random.PickOne({2, 3, 5, 20});
    for (int i = 0; i < agents; ++i) allocator.AddTestAgent(StrCat("n", i), "cpus:4");
    const int members = random.UniformInt(1, std::min(agents - 1, 3));
    const int allowed = random.UniformInt(4 * members, 4 * agents - 1);
    const std::string cap = StrCat("cpus:", allowed);
    if (GetParam() == CompetingConstraint::kIdleGuarantee) {
      allocator.SetGuarantee("idle", StrCat("cpus:", 4 * agents - allowed));
    } else if (GetParam() == CompetingConstraint::kParentsLimit) {
      allocator.SetLimit("org", cap);
    } else if (GetParam() == CompetingConstraint::kUsersLimit) {
      ASSERT_OK(
          allocator.SetTenantLimit("/", {TenantId::Type::kUser, "u"}, ParseTestQuantities(cap)));
    }
    ChurnWorkload workload(allocator, random, 100s);
    for (const char* small : {"org/a", "org/b"}) {
      allocator.AddAskFramework(small, small, {}, "u");
      for (int i = 0; i < 3 * agents; ++i)
        workload.SubmitRecurringJob(small,
                                    ParseTestQuantities(random.PickOne({"cpus:1", "cpus:2"})));
    }
    allocator.AddAskFramework("large", random.PickOne({"org/a", "org/large", "org"}), {}, "u");
    workload.Run();
    allocator.SubmitAsk("large", "t", "cpus:4", members, members > 1 ? "gang" : "");
    while (!HasPlacementFor(workload.Run(), "large")) {
      ASSERT_LT(allocator.now(), 10min)
          << absl::StrJoin(allocator.GetReasonLines("large", "t-1"), "\n");
      workload.Advance(5s);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(CompetingConstraint, LargeAskTest,
                         testing::Values(CompetingConstraint::kNothing,
                                         CompetingConstraint::kIdleGuarantee,
                                         CompetingConstraint::kParentsLimit,
                                         CompetingConstraint::kUsersLimit));

}  // namespace
}  // namespace allot::test
