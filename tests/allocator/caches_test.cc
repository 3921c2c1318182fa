// The agent index, transactions and CheckCaches(), on the allocator's internal services.
#include "allocator/cycle/allocation_cycle.h"
#include "allocator/events/agent_events.h"
#include "allocator/events/framework_events.h"
#include "allocator/events/task_events.h"
#include "allocator/queries/audit.h"
#include "tests/allocator/test_allocator.h"

namespace allot::test {
namespace {

class CachesTest : public testing::Test {
 protected:
  void AddAgent(const std::string& id, absl::string_view resources) {
    ASSERT_OK(agents_.Add({.id = id, .resources = state_.catalog.Parse(resources).value()}));
  }
  void AddFramework(const std::string& id, bool is_suppressed) {
    ASSERT_OK(frameworks_.Add({id, {{.role = "r", .suppressed = is_suppressed}}}, true));
  }
  void RestoreTask(const std::string& id, const std::string& agent, absl::string_view resources) {
    ASSERT_OK(tasks_.Restore({"f", id, agent, "", state_.catalog.Parse(resources).value()}));
  }
  Task& SubmitAsk(const std::string& id, absl::string_view size) {
    EXPECT_OK(tasks_.Ask({"f", id, ParseTestQuantities(size)}));
    return *state_.FindTask("f", id).value();
  }
  absl::Status Check() { return CheckCaches(state_, accounting_, stores_, placers_.single); }

  ClusterState state_{Options{.placement = Placement::kSpread}};
  Accounting accounting_{state_};
  Stores stores_{state_, accounting_.usage};
  Placers placers_{state_, accounting_};
  HoldServices holds_{state_, accounting_, stores_, placers_};
  AllocationCycle cycle_{state_, accounting_, stores_, placers_, holds_};
  AgentEvents agents_{state_, accounting_.usage, stores_};
  FrameworkEvents frameworks_{state_, stores_};
  TaskEvents tasks_{state_, stores_};
};

TEST_F(CachesTest, DetectsMissedOfferInvalidation) {
  AddFramework("f", false);
  AddAgent("n", "cpus:1");
  RestoreTask("t", "n", "cpus:0.995");
  cycle_.Run();
  ASSERT_OK(tasks_.Finish("f", "t"));
  EXPECT_OK(Check());
  state_.dirty.MarkOfferClean(*state_.agents.Find("n"));
  EXPECT_THAT(std::string(Check().message()), testing::HasSubstr("would yield an offer"));
}

TEST_F(CachesTest, DetectsMissedIndexInvalidation) {
  AddFramework("f", true);
  AddAgent("n", "cpus:2");
  RestoreTask("t", "n", "cpus:1");
  SubmitAsk("large", "cpus:2");
  EXPECT_OK(Check());
  ASSERT_OK(tasks_.Finish("f", "t"));
  state_.dirty.ClearIndexDirtySlots();
  EXPECT_THAT(std::string(Check().message()), testing::HasSubstr("linear scan"));
}

TEST_F(CachesTest, IndexMatchesLinearScanAsAgentsChange) {
  RandomGenerator random(1);
  const auto draw_size = [&](int max_amount) {
    return StrCat("cpus:", random.UniformInt(1, max_amount),
                  ";mem:", random.UniformInt(1, max_amount));
  };
  AddFramework("f", true);
  for (int i = 0; i < 100; ++i) AddAgent(StrCat("n", i), draw_size(16));
  for (int i = 0; i < 10; ++i) SubmitAsk(StrCat("ask", i), draw_size(14));
  for (int step = 0; step < 300; ++step) {
    const std::string task = StrCat("t", random.UniformInt(0, 150));
    const std::string agent = StrCat("n", random.UniformInt(0, 99));
    if (!tasks_.Finish("f", task).ok()) RestoreTask(task, agent, draw_size(8));
    if (random.DrawOneIn(5)) {
      ASSERT_OK(agents_.SetActive(agent, random.DrawOneIn(2)));
    }
    ASSERT_OK(Check()) << "at step " << step;
  }
}

TEST_F(CachesTest, NestedTransactionsRollBack) {
  AddFramework("f", true);
  AddAgent("n", "cpus:4");
  RestoreTask("t", "n", "cpus:3");
  Task& task = *state_.FindTask("f", "t").value();
  const Agent& agent = *task.agent;
  {
    Transaction outer(accounting_.usage);
    outer.Exclude(task);
    const Transaction::Savepoint savepoint = outer.GetSavepoint();
    {
      Transaction inner(accounting_.usage);
      inner.Assume(Allocation{task.membership, task.agent, state_.catalog.Parse("cpus:2").value()});
      EXPECT_EQ(agent.free().ToString(), "cpus:2");
    }
    outer.Include(task);
    EXPECT_EQ(agent.free().ToString(), "cpus:1");
    outer.RollbackTo(savepoint);
    EXPECT_EQ(agent.free().ToString(), "cpus:4");
  }
  EXPECT_EQ(agent.free().ToString(), "cpus:1");
  EXPECT_OK(CheckTotals(state_, accounting_.quota_tree, stores_));
}

}  // namespace
}  // namespace allot::test
