// Evictions on random clusters, checked against the reference model.
#include "tests/allocator/churn_workload.h"
#include "tests/allocator/reference_model.h"

namespace allot::test {
namespace {

constexpr std::array kContendingRoles = {"a", "a/x", "a/y", "b", "b/x", "c"};

ReferenceModel::CpusAndMem SomeAmounts(RandomGenerator& random, int max_value) {
  const int names = random.PickOne({1, 1, 2, 3, 3});
  return {(names & 1) * kUnit * random.UniformInt(1, max_value),
          (names / 2) * kUnit * random.UniformInt(1, max_value)};
}

// Each role has a framework of its own name.
void Populate(TestAllocator& allocator, RandomGenerator& random, int agents) {
  for (int i = 0; i < agents; ++i) {
    const int cpus = random.UniformInt(3, 6);
    allocator.AddTestAgent(StrCat("n", i), StrCat("cpus:", cpus, ";mem:", random.UniformInt(3, 6)));
  }
  for (const char* role : kContendingRoles) {
    allocator.AddAskFramework(role, role, {.preemptible = !random.DrawOneIn(6)});
    EXPECT_OK(allocator.SetWeight(role, random.PickOne({0.001, 1.0, 1.0, 1.0, 1.0, 2.0, 1e7})));
    Quota quota{.lend = !random.DrawOneIn(4)};
    if (random.DrawOneIn(2)) quota.guarantees = ToQuantities(SomeAmounts(random, 2 * agents));
    if (random.DrawOneIn(5))
      quota.limits = {{"cpus", random.UniformInt(2 * agents, 3 * agents) * kUnit}};
    EXPECT_OK(allocator.SetQuota(role, quota));
  }
}

void SubmitRandomJobs(ChurnWorkload& workload, RandomGenerator& random, int jobs) {
  for (int i = 0; i < jobs; ++i) {
    const char* framework = random.PickOne(kContendingRoles);
    const Quantities size = ToQuantities(SomeAmounts(random, 3));
    workload.SubmitRecurringJob(framework, size, random.DrawOneIn(5) ? 2 : 1);
  }
}

std::vector<PreemptionPolicy> DrawPolicies(RandomGenerator& random) {
  const int bits = random.UniformInt(1, 7);
  std::vector<PreemptionPolicy> policies;
  for (int i = 0; i < 3; ++i) {
    if ((bits >> i & 1) != 0) policies.push_back(static_cast<PreemptionPolicy>(i));
  }
  return policies;
}

void Submit(TestAllocator& allocator, const ReferenceModel::Request& request) {
  EXPECT_OK(allocator.Ask({request.framework, "ask", ToQuantities(request.each), "", request.count,
                           request.priority, request.count > 1 ? "g" : ""}));
}

// A request of the new framework "owed" that its role's guarantee covers, at least in one name.
ReferenceModel::Request DrawEntitledRequest(TestAllocator& allocator, RandomGenerator& random) {
  const ReferenceModel::Request request{"owed", random.PickOne({"a/z", "b/z", "z"}),
                                        SomeAmounts(random, 3), random.DrawOneIn(4) ? 2 : 1};
  ReferenceModel::CpusAndMem guarantee = request.each;
  for (Amount& amount : guarantee) amount *= request.count + random.UniformInt(0, 1);
  if (random.DrawOneIn(4)) guarantee[1] = random.UniformInt(0, 1) * kUnit;
  EXPECT_OK(allocator.SetQuota(request.role, {.guarantees = ToQuantities(guarantee)}));
  allocator.AddAskFramework("owed", request.role);
  return request;
}

// Tasks are restored in the order of their ids.
void RestoreTasks(TestAllocator& allocator, RandomGenerator& random) {
  RestoredTask task;
  for (int i = 0; i < 10; ++i) {
    if (task.gang.empty() || random.DrawOneIn(2)) {
      task.framework = random.PickOne(kContendingRoles);
      task.gang = random.DrawOneIn(6) ? StrCat("gang", i) : "";
      task.min_members = task.gang.empty() ? 0 : random.UniformInt(0, 2);
      task.loan = random.DrawOneIn(4);
    }
    const AgentReport agent = random.PickOne(allocator.ListAgents());
    task.task = StrCat("t", i);
    task.agent = agent.agent.id;
    task.priority = random.UniformInt(0, 2);
    task.resources =
        allocator.ParseTestResources(FormatQuantities(ToQuantities(SomeAmounts(random, 3))));
    if (!agent.free.Contains(task.resources)) continue;
    EXPECT_OK(allocator.Restore(task));
  }
}

Lines ListIds(const ReferenceModel::Victims& victims) {
  Lines ids;
  for (const ReferenceModel::RunningTask& victim : victims) ids.push_back(victim.id);
  std::ranges::sort(ids);
  return ids;
}

TEST(PreemptionTest, MatchesExhaustiveSearch) {
  std::map<Eviction::Reason, int> preemption_counts;
  ForSeeds(500, [&](int seed) {
    RandomGenerator random(seed);
    TestAllocator allocator(
        {.preempt_after = 0s, .hold_after = std::nullopt, .preemption = DrawPolicies(random)});
    Populate(allocator, random, random.UniformInt(1, 3));
    RestoreTasks(allocator, random);
    allocator.Run();
    const std::string role = random.PickOne(kContendingRoles);
    const ReferenceModel::Request request =
        random.DrawOneIn(2)
            ? DrawEntitledRequest(allocator, random)
            : ReferenceModel::Request{role, role, SomeAmounts(random, 3),
                                      random.DrawOneIn(4) ? 2 : 1, random.UniformInt(1, 3)};
    Submit(allocator, request);
    const ReferenceModel model(allocator);
    const Effects effects = allocator.RunAndAudit();
    SCOPED_TRACE(DumpState(allocator));
    if (!effects.placements.empty()) {
      EXPECT_TRUE(model.Fits(request) || effects.placements[0].loan);
      EXPECT_THAT(effects.evictions, IsEmpty());
      return;
    }
    ASSERT_FALSE(model.Fits(request));
    const auto expected = model.FindBestPreemption(request).value_or(ReferenceModel::Preemption());
    ASSERT_EQ(ListIds(model.ListVictims(effects.evictions)), ListIds(expected.victims));
    if (expected.victims.empty()) return;
    ++preemption_counts[effects.evictions[0].reason];
    for (const Eviction& eviction : effects.evictions) {
      EXPECT_EQ(static_cast<int>(eviction.reason), static_cast<int>(expected.policy));
      EXPECT_EQ(eviction.for_framework + " " + eviction.for_task, request.framework + " ask-1");
      EXPECT_OK(allocator.Finish(eviction.framework, eviction.task));
    }
    EXPECT_TRUE(HasPlacementFor(allocator.RunAndAudit(), request.framework));
  });
  EXPECT_EQ(preemption_counts.size(), 3);
}

TEST(PreemptionTest, ObeysVictimRulesUnderChurn) {
  size_t eviction_count = 0;
  ForSeeds(25, [&](int seed) {
    RandomGenerator random(seed);
    TestAllocator allocator({.preempt_after = random.PickOne({0s, 10s}),
                             .preemption = DrawPolicies(random),
                             .min_runtime = random.PickOne({0s, 20s})});
    Populate(allocator, random, random.UniformInt(2, 5));
    ChurnWorkload workload(allocator, random, 200s);
    for (int tick = 0; tick < 60; ++tick) {
      if (tick % 2 == 0) SubmitRandomJobs(workload, random, 1);
      workload.Advance(5s);
      const ReferenceModel before(allocator);
      const Effects effects = workload.Run();
      eviction_count += effects.evictions.size();
      ASSERT_TRUE(before.KeepsGangsWhole(before.ListVictims(effects.evictions)))
          << DumpState(allocator);
      for (const Eviction& eviction : effects.evictions) {
        const std::vector<TaskReport> tasks =
            allocator.ListTasks({.framework = eviction.framework});
        const PlacedTask& victim =
            std::ranges::find(tasks, eviction.task, [](const TaskReport& report) {
              return report.task.task;
            })->task;
        const bool is_by_priority = eviction.reason == Eviction::Reason::kPriority;
        EXPECT_EQ(victim.role == eviction.for_role, is_by_priority);
        EXPECT_TRUE(victim.preemptible || is_by_priority);
        EXPECT_GE(victim.elapsed, allocator.options().min_runtime);
      }
    }
  });
  EXPECT_GT(eviction_count, 0);
}

// A cycle repeats a failed search only after a change that could help. Explain always searches.
TEST(PreemptionTest, SkippedSearchesWouldHaveFailed) {
  ForSeeds(15, [&](int seed) {
    RandomGenerator random(seed);
    TestAllocator allocator({.preempt_after = 0s,
                             .preemption = DrawPolicies(random),
                             .min_runtime = random.PickOne({0s, 20s})});
    Populate(allocator, random, random.UniformInt(2, 5));
    ChurnWorkload workload(allocator, random, 100s);
    SubmitRandomJobs(workload, random, 16);
    for (int tick = 0; tick < 30; ++tick) {
      workload.Advance(5s);
      while (!workload.Run().empty() || !workload.Run().empty()) {
      }
      for (const TaskReport& report : allocator.ListTasks({.waiting_only = true})) {
        ASSERT_THAT(
            allocator.GetReasonLines(report.task.framework, report.task.task),
            testing::Each(testing::Not(testing::AnyOf("clear", testing::StartsWith("preempting")))))
            << report.task.task << DumpState(allocator);
      }
    }
  });
}

// With more than two roles and unequal weights, each other role may keep up to one task more than
// its share, since evicting that task would leave it below the preemptor.
TEST(PreemptionTest, FairShareIsReachedWithinTwoGracePeriods) {
  ForSeeds(20, [&](int seed) {
    RandomGenerator random(seed);
    TestAllocator allocator({.preempt_after = 0s,
                             .hold_after = std::nullopt,
                             .preemption = {PreemptionPolicy::kFairShare}});
    const int role_count = random.UniformInt(2, 4);
    const bool has_weights = random.DrawOneIn(2);
    int slot_count = 0;
    for (int i = random.UniformInt(1, 4); i > 0; --i) {
      const int agent_slot_count = random.UniformInt(2, 6);
      allocator.AddTestAgent(StrCat("n", i), StrCat("cpus:", 2 * agent_slot_count));
      slot_count += agent_slot_count;
    }
    ChurnWorkload workload(allocator, random, random.PickOne({60s, 6000s}));
    double weight_sum = 0;
    for (int i = 0; i < role_count; ++i) {
      const std::string role = StrCat("r", i);
      const double weight = has_weights ? random.UniformInt(1, 3) : 1;
      weight_sum += weight;
      allocator.AddAskFramework(role, role, {.preemptible = true});
      EXPECT_OK(allocator.SetWeight(role, weight));
      for (int job = 0; job < slot_count; ++job)
        workload.SubmitRecurringJob(role, {{"cpus", 2 * kUnit}});
      const Time deadline = allocator.now() + 2 * ChurnWorkload::kGrace;
      for (; allocator.now() < deadline + 40s; workload.Advance(5s)) {
        workload.Run();
        if (allocator.now() < deadline) continue;
        for (const RoleReport& report : allocator.Describe().roles) {
          const Amount task_count = report.held.empty() ? 0 : report.held[0].amount / (2 * kUnit);
          ASSERT_GE(task_count + (has_weights ? std::max(i, 1) : 1),
                    slot_count * report.weight / weight_sum)
              << report.role << DumpState(allocator);
        }
      }
    }
  });
}

TEST(PreemptionTest, ReportsNominationsAndTheirEnds) {
  TestAllocator allocator({.preempt_after = 0s});
  allocator.AddTestAgent("n", "cpus:2");
  allocator.AddAskFramework("batch", "batch", {.preemptible = true});
  allocator.AddAskFramework("web", "web");
  allocator.RestoreTask("batch", "victim", "n", "cpus:2");
  allocator.SetGuarantee("web", "cpus:2");
  allocator.SubmitAsk("web", "t", "cpus:1", 2, "g");
  const auto format_nominations = [](const Effects& effects) {
    Lines lines;
    for (const NominatedAsk& ask : effects.nominations) lines.push_back(ask.task + "@" + ask.agent);
    return lines;
  };
  EXPECT_THAT(format_nominations(allocator.RunAndAudit()), ElementsAre("t-1@n", "t-2@n"));
  EXPECT_OK(allocator.Finish("web", "t-2"));
  EXPECT_THAT(format_nominations(allocator.TakeEffects()), ElementsAre("t-1@"));
  const Effects renominated = allocator.RunAndAudit();
  EXPECT_THAT(format_nominations(renominated), ElementsAre("t-1@n"));
  EXPECT_THAT(renominated.evictions, IsEmpty());
  EXPECT_OK(allocator.Finish("batch", "victim"));
  const Effects placed = allocator.RunAndAudit();
  EXPECT_THAT(ToLines(placed), ElementsAre("place web t-1 n cpus:1"));
  EXPECT_THAT(placed.nominations, IsEmpty());
}

TEST(PreemptionTest, PrefersOneOldTaskToEightAmongManyAgents) {
  TestAllocator allocator({.preempt_after = 0s});
  allocator.AddAskFramework("batch", "batch", {.preemptible = true});
  allocator.AddAskFramework("web", "web");
  for (int i = 0; i < 100; ++i) {
    const std::string agent = StrCat("n", i);
    allocator.AddTestAgent(agent, "cpus:8");
    for (int j = 0; j < (i == 0 ? 1 : 8); ++j) {
      allocator.RestoreTask("batch", StrCat("t", i, "-", j), agent, i == 0 ? "cpus:8" : "cpus:1");
    }
  }
  allocator.SetGuarantee("web", "cpus:8");
  allocator.SubmitAsk("web", "t", "cpus:8");
  EXPECT_THAT(allocator.Allocate(), ElementsAre("evict batch t0-0 n0"));
}

TEST(PreemptionTest, EvictionsTerminateWhenVictimsResubmit) {
  size_t evictions = 0;
  ForSeeds(40, [&](int seed) {
    RandomGenerator random(seed);
    TestAllocator allocator(
        {.preempt_after = random.PickOne({0s, 30s}), .preemption = DrawPolicies(random)});
    Populate(allocator, random, random.UniformInt(1, 4));
    ChurnWorkload workload(allocator, random, 1'000'000s);
    // The expiry of a hold can allow an isolated late eviction. A loop would evict in many runs.
    int late_run_count = 0;
    for (int tick = 0; tick < 300; ++tick) {
      if (tick < 10) SubmitRandomJobs(workload, random, 2);
      workload.Advance(30s);
      const size_t now = workload.Run().evictions.size();
      evictions += now;
      if (tick >= 40 && now > 0) ++late_run_count;
      ASSERT_LE(late_run_count, 4) << DumpState(allocator);
    }
  });
  EXPECT_GT(evictions, 0);
}

TEST(PreemptionTest, EntitledAskStartsWithinGracePeriod) {
  int deadlines = 0;
  ForSeeds(60, [&](int seed) {
    RandomGenerator random(seed);
    TestAllocator allocator;
    Populate(allocator, random, random.UniformInt(1, 2));
    ChurnWorkload workload(allocator, random, 300s);
    SubmitRandomJobs(workload, random, 12);
    workload.Run();
    workload.Advance(random.PickOne({5s, 70s}));
    workload.Run();
    const ReferenceModel::Request request = DrawEntitledRequest(allocator, random);
    Submit(allocator, request);
    const Time may_preempt = allocator.now() + 30s;
    const auto has_victims_to_pick = [&] {
      return allocator.now() >= may_preempt && allocator.Describe().cluster.victims == 0 &&
             ReferenceModel(allocator).FindBestPreemption(request).has_value();
    };
    std::optional<Time> deadline;
    for (int tick = 0; tick < 30; ++tick) {
      workload.Advance(5s);
      const bool had_victims = !deadline && has_victims_to_pick();
      const Effects effects = workload.Run();
      if (HasPlacementFor(effects, "owed")) return;
      const bool evicts = std::ranges::count(effects.evictions, request.role, &Eviction::for_role);
      // Earlier asks may have used up the victims, or a parent's guarantee. Tasks that this run
      // placed can be evicted only in the next.
      if (!deadline &&
          (evicts || (had_victims && effects.placements.empty() && has_victims_to_pick()))) {
        ASSERT_GE(allocator.now(), may_preempt);
        deadline = allocator.now() + ChurnWorkload::kGrace;
        ++deadlines;
      }
      ASSERT_LT(allocator.now(), deadline.value_or(Time::max())) << DumpState(allocator);
    }
  });
  EXPECT_GT(deadlines, 0);
}

}  // namespace
}  // namespace allot::test
