// Memory does not grow over cycles of adding and removing. ALLOT_ROUNDS sets the round count.
#include <malloc.h>

#include "tests/allocator/test_allocator.h"

namespace allot::test {
namespace {

class MemoryTest : public testing::Test, protected TestAllocator {
 protected:
  MemoryTest() {
    AddTestAgent("n", "cpus:8");
    AddOfferFramework("f", "r");
  }

  // The round is given a name that no other round has.
  void ExpectNoMemoryGrowth(const std::function<void(const std::string&)>& round) {
    constexpr int kWarmUp = 1000;
    constexpr size_t kSlackBytes = 16'384;
    const auto in_use = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
    if (in_use() == 0) GTEST_SKIP() << "another malloc is in use";
    const int rounds = GetEnvironmentInt("ALLOT_ROUNDS", 100'000);
    size_t before = 0;
    for (int i = 0; i < kWarmUp + rounds && !HasFailure(); ++i) {
      if (i == kWarmUp) before = in_use();
      round(StrCat("name-of-round-", i));
      TakeEffects();
      TakeChanges();  // as the metrics do
    }
    EXPECT_LT(in_use(), before + kSlackBytes);
    EXPECT_OK(Audit());
  }
};

// MESOS-9852
TEST_F(MemoryTest, DeclineForAYearAndRevive) {
  ExpectNoMemoryGrowth([&](const std::string&) {
    TestAllocator::Run();
    ASSERT_OK(Decline({&TakeEffects().offers.at(0).id, 1}, limits::kMaxFilterTime));
    ASSERT_OK(Revive("f"));
    Advance(1ms);
  });
}

TEST_F(MemoryTest, ReservationWithNewLabel) {
  ExpectNoMemoryGrowth([&](const std::string& name) {
    const ResourceSpec spec{{"cpus", {}, {{"r", true, "ops", {{"id", name}}}}}, kUnit};
    const Resources reserved = catalog().Make({&spec, 1}).value();
    ASSERT_OK(Operate("n", std::vector<Step>{{Step::Type::kReserve, reserved}}));
    ASSERT_OK(Operate("n", std::vector<Step>{{Step::Type::kUnreserve, reserved}}));
  });
}

TEST_F(MemoryTest, FrameworkWithNewRoleAndUser) {
  ExpectNoMemoryGrowth([&](const std::string& name) {
    ASSERT_OK(AddFramework({name, {{.role = name + "/sub", .where = {{{name}}}}}, name, name}));
    TakeChanges();
    TestAllocator::Run();
    ASSERT_OK(Explain(name).status());
    ASSERT_OK(RemoveFramework(name));
  });
}

TEST_F(MemoryTest, AgentWithNewResourceName) {
  ExpectNoMemoryGrowth([&](const std::string& name) {
    AddTestAgent(name, StrCat("cpus:1;", name, ":1"));
    TestAllocator::Run();
    ASSERT_OK(RemoveAgent(name));
  });
}

TEST_F(MemoryTest, PlaceAndFinishAsk) {
  int size = 0;
  ASSERT_OK(Suppress("f"));
  ExpectNoMemoryGrowth([&](const std::string& name) {
    ASSERT_OK(Ask({.framework = "f", .task = name, .size = {{"cpus", 1 + size++ % 8000}}}));
    ASSERT_OK(Explain("f", name).status());
    TestAllocator::Run();
    ASSERT_EQ(TakeEffects().placements.size(), 1);
    ASSERT_OK(Finish("f", name));
  });
}

}  // namespace
}  // namespace allot::test
