// Resource arithmetic, its text form, and the catalog that interns it.
#include <set>

#include "tests/allocator/test_allocator.h"

namespace allot::test {
namespace {

class ResourcesTest : public testing::Test {
 protected:
  Resources ParseTestResources(absl::string_view text) { return catalog_.Parse(text).value(); }
  std::string Canonical(absl::string_view text) { return ParseTestResources(text).ToString(); }

  Catalog catalog_;
};

TEST_F(ResourcesTest, FormatsCanonically) {
  EXPECT_EQ(Canonical("mem:1024.0; cpus:0.250;gpus:0"), "cpus:0.25;mem:1024");
  EXPECT_EQ(Canonical("ports:[5-6, 1-2,3-3];zones:{b,a,b}"), "ports:[1-3,5-6];zones:{a,b}");
  EXPECT_EQ(Canonical("mem(*):1;mem:2;mem(eng,eng/ml@ops):4"), "mem:3;mem(eng,eng/ml@ops):4");
  EXPECT_EQ(Canonical("disk(db@ops)[volume=v,shared]:9"), "disk(db@ops)[shared,volume=v]:9");
}

TEST_F(ResourcesTest, AmountsRoundHalfUpAndDoNotDrift) {
  EXPECT_EQ(Canonical("a:0.0005;b:0.00049;c:1e-3;d:2.9995"), "a:0.001;c:0.001;d:3");
  Resources sum;
  for (int i = 0; i < 1000; ++i) sum += ParseTestResources("cpus:0.1");
  EXPECT_EQ(sum, ParseTestResources("cpus:100"));
}

TEST_F(ResourcesTest, RangesReachTheLargestInteger) {
  const Resources all = ParseTestResources("ports:[0-18446744073709551615]");
  const Resources last = ParseTestResources("ports:[18446744073709551615-18446744073709551615]");
  EXPECT_EQ((all - last).ToString(), "ports:[0-18446744073709551614]");
  EXPECT_EQ(all - last + last, all);
}

TEST_F(ResourcesTest, CombinesOnlyEqualKinds) {
  for (const char* other : {"cpus(a):1", "cpus(a@ops):1", "cpus[revocable]:1"}) {
    EXPECT_FALSE(ParseTestResources("cpus:4").Contains(ParseTestResources(other))) << other;
    EXPECT_EQ(ParseTestResources("cpus:4") - ParseTestResources(other),
              ParseTestResources("cpus:4"));
  }
}

TEST_F(ResourcesTest, KeepsIndivisibleResourcesAndCountsSharedOnce) {
  EXPECT_FALSE(
      ParseTestResources("disk[mount=/m]:9").Contains(ParseTestResources("disk[mount=/m]:4")));
  EXPECT_TRUE(
      ParseTestResources("disk[path=/d]:9").Contains(ParseTestResources("disk[path=/d]:4")));
  const Resources shared = ParseTestResources("disk(db@ops)[shared,volume=v]:9");
  EXPECT_EQ(shared + shared, shared);
}

TEST_F(ResourcesTest, RejectsInvalidResources) {
  for (const char* text : {"cpus", "cpus:0,5", "mem:4GB", "ports:[2-1]", "cpus:1;cpus:[1-2]",
                           "disk[volume=v]:1", "disk(a)[shared]:1", "cpus[path=/d]:1", "mem(a,b):1",
                           "mem(a/..):1", "disk[mount=/m]:1;disk[mount=/m]:1"}) {
    EXPECT_EQ(catalog_.Parse(text).status().code(), StatusCode::kInvalidArgument) << text;
  }
  for (const char* text : {"cpus:-1", "cpus:nan", "cpus:inf", "cpus:1000000000000.001"}) {
    EXPECT_EQ(catalog_.Parse(text).status().code(), StatusCode::kOutOfRange) << text;
  }
}

TEST_F(ResourcesTest, CatalogReleasesUnreferencedEntries) {
  Resources kept = ParseTestResources("cpus(a/b):1");
  EXPECT_EQ(ParseTestResources("mem(c):1;cpus:1").size(), 2);
  EXPECT_EQ(catalog_.kinds().size(), 1);
  EXPECT_EQ(catalog_.names().size(), 1);
  kept = {};
  EXPECT_EQ(catalog_.kinds().size(), 0);
  EXPECT_EQ(catalog_.roles().size(), 1);
}

TEST_F(ResourcesTest, RejectsResourcesFromOtherCatalog) {
  EXPECT_EQ(TestAllocator().AddAgent({.id = "n", .resources = ParseTestResources("cpus:1")}).code(),
            StatusCode::kInvalidArgument);
}

// The same resources, unit by unit.
using Units = std::multiset<std::string>;

Units RandomUnits(RandomGenerator& random) {
  Units units;
  for (int i = random.UniformInt(0, 12); i > 0; --i) {
    units.insert(
        random.PickOne({"cpus:0.1", "cpus(a):0.1", "mem:3", "mem[revocable]:3", "disk:0.007"}));
    const int member = random.UniformInt(0, 9);
    const std::string unique = random.DrawOneIn(3) ? StrCat("zones:{z", member, "}")
                                                   : StrCat("ports:[", member, "-", member, "]");
    if (!units.contains(unique)) units.insert(unique);
  }
  return units;
}

TEST_F(ResourcesTest, ArithmeticAgreesWithCountingUnits) {
  const auto sum_of = [&](const Units& units) {
    return ParseTestResources(absl::StrJoin(units, ";"));
  };
  ForSeeds(2000, [&](int seed) {
    RandomGenerator random(seed);
    const Units left = RandomUnits(random);
    const Units right = RandomUnits(random);
    Units both = left;
    both.insert(right.begin(), right.end());
    Units rest;
    std::ranges::set_difference(left, right, std::inserter(rest, rest.end()));

    const Resources a = sum_of(left);
    const Resources b = sum_of(right);
    EXPECT_EQ((a + b).ToString(), sum_of(both).ToString());
    EXPECT_EQ((a - b).ToString(), sum_of(rest).ToString());
    EXPECT_EQ(a.Contains(b), std::ranges::includes(left, right));
    EXPECT_TRUE(a.Contains(a - b));
    EXPECT_EQ(ParseTestResources(a.ToString()), a);
    EXPECT_EQ(a, sum_of(left)) << "a copy changed its original";
  });
}

}  // namespace
}  // namespace allot::test
