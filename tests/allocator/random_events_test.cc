// What must hold after any sequence of events.
#include "tests/allocator/random_events.h"

#include <set>

namespace allot::test {
namespace {

constexpr int kRandomSteps = 300;

std::string FormatRole(const RoleReport& role) {
  std::string text = StrCat(role.weight, " ", role.quota.lend, " ", role.filters);
  for (const Quantities* quantities : {&role.quota.guarantees, &role.quota.limits, &role.held,
                                       &role.reserved, &role.pending, &role.consumed}) {
    absl::StrAppend(&text, " ", FormatQuantities(*quantities));
  }
  return text;
}

// A report, keyed by name. A delta can be applied to an older snapshot.
using StateSnapshot = std::map<std::string, std::string>;

void ApplyReport(const Report& report, StateSnapshot& snapshot) {
  const auto tenant_key = [](const TenantId& id) {
    return StrCat(id.type == TenantId::Type::kUser ? "user " : "group ", id.name);
  };
  const auto totals = [](const auto& of) {
    return StrCat(FormatQuantities(of.held), " ", FormatQuantities(of.pending));
  };
  for (const std::string& role : report.removed_roles) snapshot.erase("role " + role);
  for (const TenantId& tenant : report.removed_tenants) snapshot.erase(tenant_key(tenant));
  for (const std::string& id : report.removed_frameworks) snapshot.erase("framework " + id);
  for (const RoleReport& role : report.roles) snapshot["role " + role.role] = FormatRole(role);
  for (const TenantReport& t : report.tenants) snapshot[tenant_key(t.tenant)] = totals(t);
  for (const FrameworkReport& f : report.frameworks) {
    snapshot["framework " + f.id] = StrCat(totals(f), " ", f.active, absl::StrJoin(f.roles, ","),
                                           " ", absl::StrJoin(f.suppressed, ","));
  }
  const ClusterReport& c = report.cluster;
  snapshot["cluster"] = StrCat(FormatQuantities(c.total), " ", totals(c), " ",
                               absl::StrJoin({c.agents, c.frameworks, c.offers, c.tasks, c.asks,
                                              c.filters, c.loans, c.victims, c.held_agents},
                                             " "));
}

StateSnapshot CaptureSnapshot(const Allocator& allocator) {
  StateSnapshot snapshot;
  ApplyReport(allocator.Describe(), snapshot);
  return snapshot;
}

// All that queries show.
StateSnapshot CaptureFullSnapshot(const Allocator& allocator) {
  StateSnapshot snapshot = CaptureSnapshot(allocator);
  for (const AgentReport& a : allocator.ListAgents()) {
    snapshot["agent " + a.agent.id] = StrCat(a.agent.resources.ToString(), " ", a.free.ToString(),
                                             " ", a.usable, a.held, a.maintenance.has_value());
  }
  for (const TaskReport& t : allocator.ListTasks()) {
    snapshot[StrCat("task ", t.task.framework, " ", t.task.task)] = StrCat(
        t.task.agent, " ", t.task.resources.ToString(), " ", FormatQuantities(t.size), t.victim);
  }
  for (const InverseOfferStatus& s : allocator.InverseOfferStatuses()) {
    snapshot[StrCat("inverse ", s.framework, " ", s.agent)] = StrCat(static_cast<int>(s.answer));
  }
  snapshot["clock"] = StrCat(allocator.NextDeadline().value_or(-1ms).count(), " ",
                             allocator.WantsRun(), allocator.HasEffects());
  return snapshot;
}

TEST(RandomEventsTest, AuditPassesAfterEachEventAndTotalsReturnToZero) {
  std::set<std::string> applied;
  std::set<std::string> effects;
  uint64_t loans = 0;
  uint64_t held_agents = 0;
  ForSeeds(20, [&](int seed) {
    RandomEvents events(seed);
    TestAllocator& allocator = events.allocator();
    const auto tables = allocator.GetCatalogSizes();
    const StateSnapshot nothing = CaptureSnapshot(allocator);
    StateSnapshot incremental_snapshot;
    for (int step = 0; step < kRandomSteps; ++step) {
      const RandomEvents::Event event = events.DrawEvent();
      if (event.apply().ok()) applied.insert(event.name);
      ASSERT_OK(allocator.Audit()) << event.name << " at step " << step;
      for (const std::string& line : events.CollectEffects()) effects.insert(line.substr(0, 5));
      const Report changes = allocator.TakeChanges();
      ApplyReport(changes, incremental_snapshot);
      ASSERT_EQ(incremental_snapshot, CaptureSnapshot(allocator))
          << event.name << " at step " << step;
      loans += changes.cluster.loans;
      held_agents += changes.cluster.held_agents;
    }
    events.Clear();
    EXPECT_OK(allocator.Audit());
    ApplyReport(allocator.TakeChanges(), incremental_snapshot);
    EXPECT_EQ(incremental_snapshot, nothing);
    EXPECT_EQ(CaptureSnapshot(allocator), nothing);
    EXPECT_EQ(allocator.NextDeadline(), std::nullopt);
    EXPECT_EQ(allocator.GetCatalogSizes(), tables);
  });
  EXPECT_EQ(applied.size(), 29) << "the events no longer reach everything";
  EXPECT_THAT(effects, ElementsAre("evict", "inver", "offer", "place", "resci", "resiz"));
  EXPECT_GT(loans, 0);
  EXPECT_GT(held_agents, 0);
}

// The reference allocator never receives the rejected events, so it exposes hidden side effects.
TEST(RandomEventsTest, RejectedEventHasNoEffect) {
  ForSeeds(10, [](int seed) {
    RandomEvents events(seed);
    RandomEvents reference(seed);
    for (int step = 0; step < kRandomSteps; ++step) {
      const RandomEvents::Event event = events.DrawEvent();
      const RandomEvents::Event same = reference.DrawEvent();
      if (event.apply().ok()) {
        ASSERT_OK(same.apply());
      } else {
        ASSERT_EQ(CaptureFullSnapshot(events.allocator()),
                  CaptureFullSnapshot(reference.allocator()))
            << event.name;
      }
      ASSERT_EQ(events.CollectEffects(), reference.CollectEffects())
          << event.name << " at step " << step;
    }
  });
}

TEST(RandomEventsTest, IsIndependentOfOtherAllocators) {
  ForSeeds(10, [](int seed) {
    RandomEvents alone(seed);
    const Lines expected = alone.ApplyEvents(kRandomSteps);
    RandomEvents again(seed);
    RandomEvents other(seed + 1);
    Lines lines;
    for (int step = 0; step < kRandomSteps; ++step) {
      other.ApplyEvents(1);
      std::ranges::move(again.ApplyEvents(1), std::back_inserter(lines));
    }
    EXPECT_EQ(lines, expected);
    EXPECT_EQ(CaptureFullSnapshot(again.allocator()), CaptureFullSnapshot(alone.allocator()));
  });
}

TEST(RandomEventsTest, ExplainChangesNothing) {
  ForSeeds(10, [](int seed) {
    RandomEvents events(seed);
    RandomEvents reference(seed);
    TestAllocator& allocator = events.allocator();
    for (int step = 0; step < kRandomSteps; step += 10) {
      ASSERT_EQ(events.ApplyEvents(10), reference.ApplyEvents(10)) << "after step " << step;
      for (const FrameworkReport& framework : allocator.Describe().frameworks) {
        EXPECT_FALSE(allocator.GetReasonLines(framework.id).empty());
      }
      for (const TaskReport& report : allocator.ListTasks({.waiting_only = true})) {
        EXPECT_FALSE(allocator.GetReasonLines(report.task.framework, report.task.task).empty());
      }
      ASSERT_OK(allocator.Audit());
      ASSERT_EQ(CaptureFullSnapshot(allocator), CaptureFullSnapshot(reference.allocator()));
    }
  });
}

TEST(RandomEventsTest, ExplainPredictsPlacementOfSingleAsk) {
  std::map<bool, int> outcomes;
  ForSeeds(20, [&](int seed) {
    RandomEvents events(seed);
    TestAllocator& allocator = events.allocator();
    RandomGenerator random(seed);
    for (int step = 0; step < kRandomSteps; step += 15) {
      events.ApplyEvents(15);
      const std::vector<TaskReport> waiting = allocator.ListTasks({.waiting_only = true});
      if (waiting.empty()) continue;
      const PlacedTask ask = random.PickOne(waiting).task;
      if (ask.min_members > 0) continue;  // its gang may start in part
      for (const TaskReport& report : waiting) {
        const PlacedTask& other = report.task;
        const bool stays = other.framework == ask.framework &&
                           (ask.gang.empty() ? other.task == ask.task : other.gang == ask.gang);
        if (stays) continue;
        ASSERT_OK(allocator.Finish(other.framework, other.task));
      }
      for (const FrameworkReport& framework : allocator.Describe().frameworks) {
        ASSERT_OK(allocator.Suppress(framework.id));
      }
      const Lines why = allocator.GetReasonLines(ask.framework, ask.task);
      const std::string before = DumpState(allocator);
      allocator.Run();
      const bool placed = allocator.ListTasks({.waiting_only = true}).empty();
      ASSERT_EQ(placed, why == Lines{"clear"}) << absl::StrJoin(why, "\n") << before;
      ++outcomes[placed];
    }
  });
  EXPECT_GT(outcomes[true], 0);
  EXPECT_GT(outcomes[false], 0);
}

// A run skips what has not changed. Explain skips nothing, so it sees what a run overlooked.
TEST(RandomEventsTest, IdleRunLeavesNoSchedulableAsk) {
  ForSeeds(10, [](int seed) {
    RandomEvents events(seed);
    TestAllocator& allocator = events.allocator();
    for (int step = 0; step < kRandomSteps; step += 10) {
      events.ApplyEvents(10);
      allocator.Run();
      events.CollectEffects();
      allocator.Run();
      if (!events.CollectEffects().empty()) continue;
      for (const TaskReport& report : allocator.ListTasks({.waiting_only = true})) {
        const Lines why = allocator.GetReasonLines(report.task.framework, report.task.task);
        ASSERT_THAT(why, testing::Each(testing::Not(testing::AnyOf(
                             testing::StartsWith("clear"), testing::StartsWith("preempting")))))
            << report.task.framework << " " << report.task.task << DumpState(allocator);
      }
    }
  });
}

}  // namespace
}  // namespace allot::test
