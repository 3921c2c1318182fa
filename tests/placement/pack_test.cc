// Devices, and the fragmentation that `pack` minimizes.
#include "allocator/placement/cutting_stock.h"
#include "tests/allocator/test_allocator.h"

namespace allot::test {
namespace {

TEST(RemainderValues, PriceSharesByTheDevicesThatTheyNeed) {
  // Each 0.7 needs a device, and leaves room for a 0.3, which is thus free.
  const std::vector<double> scarce = ComputeRemainderValues({{{700, 10}, {300, 1}}});
  EXPECT_NEAR(scarce[699], 0, 1e-9);
  EXPECT_NEAR(scarce[700], 1, 1e-9);
  // Most 0.3s need devices of their own, three on each.
  const std::vector<double> common = ComputeRemainderValues({{{700, 1}, {300, 10}}});
  EXPECT_NEAR(common[299], 0, 1e-9);
  EXPECT_NEAR(common[300], 1.0 / 3, 1e-9);
  EXPECT_NEAR(common[700], 2.0 / 3, 1e-9);
}

// The GPUs left idle, in thousandths, after a stream of asks that requests all of them.
Amount FillGpuCluster(Placement policy, int seed) {
  TestAllocator allocator({.placement = policy, .hold_after = std::nullopt});
  constexpr int kAgentCount = 40;
  for (int i = 0; i < kAgentCount; ++i)
    allocator.AddTestAgent(StrCat("n", i), i % 2 == 0 ? "cpus:24;gpus:4" : "cpus:64;gpus:4");
  allocator.AddAskFramework("f", "r");
  RandomGenerator random(seed);
  Amount idle = kUnit * 4 * kAgentCount;
  for (Amount requested = 0; requested < kUnit * 4 * kAgentCount;) {
    const Amount gpus = random.PickOne({220, 320, 470, 650, 810, 1000, 1000, 2000});
    const std::string id = StrCat("t", requested += gpus);
    allocator.SubmitAsk("f", id,
                        StrCat("cpus:", gpus * random.PickOne({4, 16}), "m;gpus:", gpus, "m"));
    allocator.Run();
    if (!allocator.TakeEffects().placements.empty()) {
      idle -= gpus;
    } else {
      EXPECT_OK(allocator.Finish("f", id));
    }
  }
  EXPECT_OK(allocator.Audit());
  return idle;
}

TEST(Pack, LeavesFarFewerGpusIdleThanFirstFit) {
  Amount packed = 0;
  Amount first_fit = 0;
  for (int seed = 0; seed < 3; ++seed) {
    packed += FillGpuCluster(Placement::kPack, seed);
    first_fit += FillGpuCluster(Placement::kFirstFit, seed);
  }
  EXPECT_LT(packed, first_fit * 3 / 4);
}

TEST(Devices, SurviveAFailover) {
  const auto add_cluster = [](TestAllocator& allocator) {
    allocator.AddTestAgent("n", "gpus:4");
    allocator.AddAskFramework("f", "r");
  };
  TestAllocator old_master;
  add_cluster(old_master);
  old_master.SubmitAsk("f", "share", "gpus:0.6", 2);
  old_master.SubmitAsk("f", "whole", "gpus:2");
  const std::vector<PlacedTask> placements = old_master.RunAndAudit().placements;
  ASSERT_EQ(placements.size(), 3U);

  TestAllocator new_master;
  add_cluster(new_master);
  for (const PlacedTask& placed : {placements[2], placements[1]}) {
    EXPECT_OK(
        new_master.Restore({.framework = "f",
                            .task = placed.task,
                            .agent = "n",
                            .resources = new_master.ParseTestResources(placed.resources.ToString()),
                            .devices = placed.devices}));
  }
  EXPECT_THAT(new_master.ListAgents().at(0).devices.at(0).free, ElementsAre(1000, 400, 0, 0));
}

TEST(Devices, AreKeptAndReportedByAResize) {
  TestAllocator allocator;
  allocator.AddTestAgent("n", "gpus:3");
  allocator.AddAskFramework("f", "r");
  EXPECT_OK(allocator.Restore({.framework = "f",
                               .task = "t",
                               .agent = "n",
                               .resources = allocator.ParseTestResources("gpus:0.5"),
                               .devices = {{"gpus", {2}}}}));
  EXPECT_OK(allocator.Resize("f", "t", ParseTestQuantities("gpus:2")));
  EXPECT_THAT(allocator.TakeEffects().resizes.at(0).devices,
              ElementsAre(DeviceAssignment{"gpus", {0, 2}}));
  EXPECT_OK(allocator.Audit());
}

}  // namespace
}  // namespace allot::test
