// The role tree, and the sorters over it.
#include <map>

#include "tests/allocator/test_allocator.h"

namespace allot::test {
namespace {

Lines RolesOf(const Allocator& allocator) {
  Lines roles;
  for (const RoleReport& role : allocator.Describe().roles) roles.push_back(role.role);
  return roles;
}

TEST(RoleTreeTest, PrunesUnreferencedRole) {
  TestAllocator allocator;
  const TenantId user{TenantId::Type::kUser, "u"};
  allocator.AddOfferFramework("f", "a/member");
  allocator.AddTestAgent("n", "cpus(a/reserved):1");
  allocator.SetLimit("quota", "cpus:1");
  ASSERT_OK(allocator.SetWeight("weight", 2));
  ASSERT_OK(allocator.SetTenantLimit("user", user, ParseTestQuantities("cpus:1")));
  EXPECT_THAT(RolesOf(allocator),
              ElementsAre("a", "a/member", "a/reserved", "quota", "user", "weight"));

  ASSERT_OK(allocator.RemoveFramework("f"));
  ASSERT_OK(allocator.SetQuota("quota", {}));
  EXPECT_THAT(RolesOf(allocator), ElementsAre("a", "a/reserved", "user", "weight"));
  ASSERT_OK(allocator.RemoveAgent("n"));
  ASSERT_OK(allocator.SetWeight("weight", 1));
  ASSERT_OK(allocator.SetTenantLimit("user", user, {}));
  EXPECT_THAT(RolesOf(allocator), IsEmpty());
}

TEST(RoleTreeTest, RunningTaskKeepsRoleAfterUnsubscribe) {
  TestAllocator allocator;
  allocator.AddTestAgent("n", "cpus:2");
  allocator.AddOfferFramework("f", "old");
  allocator.RestoreTask("f", "t", "n", "cpus:1");
  ASSERT_OK(allocator.UpdateFramework({.id = "f", .roles = {{.role = "new"}}}));
  EXPECT_THAT(RolesOf(allocator), ElementsAre("new", "old"));
  ASSERT_OK(allocator.Finish("f", "t"));
  EXPECT_THAT(RolesOf(allocator), ElementsAre("new"));
}

TEST(RoleTreeTest, SumsSubtreesAndCountsSharedVolumeOnce) {
  const char* volume = "disk(a@ops)[shared,volume=v]:9";
  TestAllocator allocator;
  allocator.AddTestAgent("n", StrCat("cpus:4;", volume));
  for (const char* role : {"a/x", "a/y"}) {
    allocator.AddAskFramework(role, role, {.shared = true});
    allocator.RestoreTask(role, "t", "n", StrCat("cpus:1;", volume));
  }
  const auto held = [&] { return FormatQuantities(allocator.Describe().roles.front().held); };
  EXPECT_EQ(held(), "cpus:2;disk:9");
  ASSERT_OK(allocator.Finish("a/x", "t"));
  EXPECT_EQ(held(), "cpus:1;disk:9");
  ASSERT_OK(allocator.Finish("a/y", "t"));
  EXPECT_EQ(held(), "");
}

// Each role has a framework of its name. Returns how many equal agents each is offered.
std::map<std::string, int> CountOffersByRole(const Options& options, int agents,
                                             const std::map<std::string, double>& weights) {
  TestAllocator allocator(options);
  for (const auto& [role, weight] : weights) {
    allocator.AddOfferFramework(role, role);
    EXPECT_OK(allocator.SetWeight(role, weight));
  }
  for (int i = 0; i < agents; ++i) allocator.AddTestAgent(StrCat("n", i), "cpus:1");
  std::map<std::string, int> counts;
  for (const Offer& offer : allocator.RunAndAudit().offers) ++counts[offer.framework];
  return counts;
}

TEST(SorterTest, DrfSharesByWeightAtEachLevel) {
  using testing::Pair;
  EXPECT_THAT(CountOffersByRole({}, 16, {{"a/x", 3}, {"a/y", 1}, {"b", 1}}),
              ElementsAre(Pair("a/x", 6), Pair("a/y", 2), Pair("b", 8)));
}

TEST(SorterTest, RandomSorterDrawsByWeight) {
  const Options options{.role_sorter = Sorter::kRandom, .seed = 7};
  auto counts = CountOffersByRole(options, 4000, {{"a", 3}, {"b", 1}});
  EXPECT_NEAR(counts["a"], 3000, 120);
  EXPECT_EQ(counts["a"] + counts["b"], 4000);
  EXPECT_EQ(CountOffersByRole(options, 4000, {{"a", 3}, {"b", 1}}), counts);
}

// Hash tables, which differ between allocators, decide in which order those tasks end.
TEST(SorterTest, IsDeterministicAfterBulkFinish) {
  const auto play = [] {
    TestAllocator allocator({.role_sorter = Sorter::kRandom});
    allocator.AddAskFramework("leaving", "leaving");
    for (int i = 0; i < 20; ++i) {
      const std::string name = StrCat(i);
      allocator.AddTestAgent(name, "cpus:2");
      allocator.AddOfferFramework(name, name);
      EXPECT_OK(allocator.Restore(
          {"leaving", name, name, "old" + name, allocator.ParseTestResources("cpus:1")}));
      allocator.RestoreTask(name, "t", name, "cpus:1");
    }
    EXPECT_OK(allocator.RemoveFramework("leaving"));
    return allocator.Allocate();
  };
  const Lines first = play();
  for (int i = 0; i < 10; ++i) EXPECT_EQ(play(), first);
}

TEST(SorterTest, RolesAndFrameworksAreSortedSeparately) {
  TestAllocator allocator({.framework_sorter = Sorter::kRandom});
  for (const char* framework : {"f", "g"}) allocator.AddOfferFramework(framework, "a");
  allocator.AddOfferFramework("h", "b");
  for (int i = 0; i < 2000; ++i) allocator.AddTestAgent(StrCat("n", i), "cpus:1");
  const std::vector<Offer> offers = allocator.RunAndAudit().offers;
  EXPECT_EQ(std::ranges::count(offers, "h", &Offer::framework), 1000);
  EXPECT_NEAR(std::ranges::count(offers, "f", &Offer::framework), 500, 80);
}

TEST(SorterTest, OrdersByDominantShareOfIncludedNames) {
  for (const auto& [exclude, first] : {std::pair("none", "cpu"), std::pair("fpgas", "fpga")}) {
    TestAllocator allocator({.exclude = {exclude}});
    allocator.AddTestAgent("n", "cpus:10;fpgas:2");
    for (const char* role : {"cpu", "fpga"}) allocator.AddOfferFramework(role, role);
    allocator.RestoreTask("cpu", "t", "n", "cpus:3");
    allocator.RestoreTask("fpga", "t", "n", "cpus:1;fpgas:2");
    EXPECT_EQ(allocator.RunAndAudit().offers.at(0).framework, first);
  }
}

TEST(SorterTest, BreaksTiesByAllocationCount) {
  TestAllocator allocator;
  allocator.AddTestAgent("n", "cpus:1");
  for (const char* role : {"a", "b"}) allocator.AddOfferFramework(role, role);
  for (const char* next : {"a", "b", "a", "b"}) {
    EXPECT_THAT(allocator.Allocate(), ElementsAre(StrCat("offer ", next, " ", next, " n cpus:1")));
    ASSERT_OK(allocator.Decline(allocator.offers, 0s));
  }
}

}  // namespace
}  // namespace allot::test
