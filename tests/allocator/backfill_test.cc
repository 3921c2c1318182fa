// Time limits, reservations, estimates, past usage, and the budget for holds.
#include "tests/allocator/job_workload.h"

namespace allot::test {
namespace {

class BackfillTest : public testing::Test, protected TestAllocator {
 protected:
  BackfillTest() : TestAllocator({.placement = Placement::kFirstFit, .hold_after = 60s}) {
    AddAskFramework("large", "a");
    AddAskFramework("small", "b");
  }

  void RestoreLimited(const std::string& task, const std::string& agent, absl::string_view size,
                      Duration time_limit, Duration elapsed = 0s) {
    RestoredTask spec{"large", task, agent, "", ParseTestResources(size)};
    spec.time_limit = time_limit;
    spec.elapsed = elapsed;
    ASSERT_OK(Restore(spec));
  }
  absl::Status AskLimited(const std::string& framework, const std::string& task,
                          absl::string_view size, Duration time_limit,
                          const std::string& gang = "") {
    AskSpec spec{framework, task, ParseTestQuantities(size)};
    spec.time_limit = time_limit;
    spec.gang = gang;
    return Ask(spec);
  }
  void ReserveAfterOneMinute(absl::string_view size) {
    SubmitAsk("large", "wide", size);
    Advance(60s);
    EXPECT_THAT(Allocate(), IsEmpty());
  }
};

TEST_F(BackfillTest, EvictsRestoredTaskAfterItsRemainingTime) {
  AddTestAgent("n", "cpus:1");
  RestoreLimited("t", "n", "cpus:1", 100s, 70s);
  EXPECT_EQ(NextDeadline(), 30s);
  Advance(30s);
  EXPECT_TRUE(WantsRun());
  const Effects effects = RunAndAudit();
  ASSERT_EQ(effects.evictions.size(), 1);
  EXPECT_EQ(effects.evictions[0].reason, Eviction::Reason::kTimeLimit);
  EXPECT_EQ(ListTasks()[0].task.elapsed, 100s);
}

TEST_F(BackfillTest, RejectsZeroLimitAndGangWithTwoLimits) {
  EXPECT_EQ(AskLimited("large", "zero", "cpus:1", 0s).code(), StatusCode::kInvalidArgument);
  ASSERT_OK(AskLimited("large", "first", "cpus:1", 10s, "g"));
  EXPECT_EQ(AskLimited("large", "second", "cpus:1", 20s, "g").code(),
            StatusCode::kFailedPrecondition);
}

TEST_F(BackfillTest, MovesReservationToAnotherAgent) {
  AddTestAgent("m", "cpus:4");
  AddTestAgent("n", "cpus:4");
  RestoreLimited("on-m", "m", "cpus:2", 1000s);
  RestoreLimited("on-n", "n", "cpus:2", 1000s);
  ReserveAfterOneMinute("cpus:4");
  SubmitAsk("small", "t", "cpus:1", 3);
  EXPECT_THAT(Allocate(), ElementsAre("place small t-1 m cpus:1", "place small t-2 m cpus:1"));
  EXPECT_THAT(GetReasonLines("large", "wide"), Contains("start_time start=1000 by=time_limits"));
  EXPECT_THAT(GetReasonLines("small", "t-3"),
              ElementsAre("backfill framework=large task=wide start=1000 time_limit=940"));
  EXPECT_EQ(FormatQuantities(Describe().cluster.held_idle), "cpus:2");
}

TEST_F(BackfillTest, ReservesQuota) {
  AddTestAgent("m", "cpus:8");
  AddTestAgent("n", "cpus:8");
  SetLimit("a", "cpus:4");
  RestoreLimited("old", "m", "cpus:2", 1000s);
  ReserveAfterOneMinute("cpus:4");
  ASSERT_OK(AskLimited("large", "long", "cpus:1", 2000s));
  ASSERT_OK(AskLimited("large", "short", "cpus:1", 900s));
  EXPECT_THAT(Allocate(), ElementsAre("place large short m cpus:1"));
}

TEST_F(BackfillTest, KeepsOffersAndResizesOutOfReservedCapacity) {
  AddTestAgent("n", "cpus:4");
  RestoreLimited("old", "n", "cpus:2", 1000s);
  RestoreTask("small", "service", "n", "cpus:1");
  ReserveAfterOneMinute("cpus:3");
  AddOfferFramework("offers", "c");
  EXPECT_THAT(Allocate(), IsEmpty());
  EXPECT_EQ(Resize("small", "service", ParseTestQuantities("cpus:2")).code(),
            StatusCode::kFailedPrecondition);
  ASSERT_OK(Finish("large", "wide"));
  EXPECT_THAT(Allocate(), ElementsAre("offer offers c n cpus:1"));
}

TEST_F(BackfillTest, TaskThatOutlivesItsLimitStopsBlockingOthers) {
  AddTestAgent("n", "cpus:4");
  RestoreLimited("stuck", "n", "cpus:2", 100s);
  ReserveAfterOneMinute("cpus:4");
  SubmitAsk("small", "t", "cpus:1");
  Advance(40s);
  EXPECT_THAT(Allocate(), ElementsAre("evict large stuck n"));
  Advance(10min);
  EXPECT_THAT(Allocate(), ElementsAre("place small t n cpus:1"));
}

TEST_F(BackfillTest, AvoidsUpcomingMaintenanceUnlessNoOtherAgentFits) {
  AddTestAgent("m", "cpus:2");
  AddTestAgent("n", "cpus:1");
  ASSERT_OK(SetMaintenance("m", Unavailability{100s, 100s}));
  SubmitAsk("small", "t", "cpus:1", 2);
  EXPECT_THAT(Allocate(), ElementsAre("inverse small m", "place small t-1 n cpus:1",
                                      "place small t-2 m cpus:1"));
  ASSERT_OK(Finish("*", "*"));
  ASSERT_OK(AskLimited("large", "wide", "cpus:2", 101s));
  EXPECT_THAT(Allocate(), IsEmpty());
  EXPECT_THAT(GetReasonLines("large", "wide"), Contains("maintenance agents=1 of=2"));
  Advance(200s);
  EXPECT_THAT(Allocate(), Contains("place large wide m cpus:2"));
}

TEST_F(BackfillTest, CountsWaitsByRole) {
  AddTestAgent("n", "cpus:1");
  SubmitAsk("small", "t", "cpus:1");
  Advance(5s);
  Allocate();
  const WaitHistogram waits = Describe().roles.back().waits;
  EXPECT_EQ(waits.counts[1], 1);
  EXPECT_EQ(waits.sum, 5s);
}

TEST(EstimateTest, RecordedTasksOrderAsksAndRoles) {
  TestAllocator allocator({.usage_half_life = 1h});
  const Quantities one_cpu = ParseTestQuantities("cpus:1");
  ASSERT_OK(allocator.RecordFinishedTask({"old", "ann", "a", one_cpu, 1h, 50min, 1min}));
  ASSERT_OK(allocator.RecordFinishedTask({"old", "ann", "a", one_cpu, 2h, 1s, 1min}));
  allocator.AddTestAgent("n", "cpus:2");
  allocator.AddAskFramework("fa", "a", {}, "ann");
  allocator.AddAskFramework("fb", "b");
  for (const Duration time_limit : {1h, 2h}) {
    AskSpec ask{"fa", StrCat("limit", time_limit / 1h), one_cpu};
    ask.time_limit = time_limit;
    ASSERT_OK(allocator.Ask(ask));
  }
  allocator.SubmitAsk("fb", "t", "cpus:1");
  const Effects effects = allocator.RunAndAudit();
  ASSERT_EQ(effects.placements.size(), 2);
  EXPECT_EQ(effects.placements[0].task, "t");
  EXPECT_EQ(effects.placements[1].task, "limit2");
}

TEST(BackfillPropertyTest, PromisedStartNeverMovesLater) {
  size_t promise_count = 0;
  ForSeeds(30, [&](int seed) {
    RandomGenerator random(seed);
    TestAllocator allocator({.hold_after = seed % 2 == 0 ? kAutoHoldAfter : Duration(60s)});
    for (int i = random.UniformInt(1, 5); i > 0; --i) {
      allocator.AddTestAgent(StrCat("n", i), StrCat("cpus:", random.UniformInt(4, 8), ";mem:8"));
    }
    for (const char* role : {"a", "b", "c/x", "c/y"}) allocator.AddAskFramework(role, role);
    if (random.DrawOneIn(2)) allocator.SetLimit("c", "cpus:8");
    if (random.DrawOneIn(3)) allocator.SetLimit("a", "mem:8");
    JobWorkload workload(allocator);
    std::map<size_t, Time> promised_times;
    const auto record_promises = [&] {
      ASSERT_OK(allocator.Audit());
      for (const TaskReport& report : allocator.ListTasks({.waiting_only = true})) {
        if (!report.expected_start_time ||
            !allocator.GetReasonLines(report.task.framework, report.task.task)
                 .back()
                 .ends_with("time_limits")) {
          continue;
        }
        const auto entry =
            promised_times.try_emplace(std::stoul(report.task.task), *report.expected_start_time)
                .first;
        EXPECT_LE(report.expected_start_time, entry->second) << DumpState(allocator);
      }
    };
    for (int step = 0; step < 40; ++step) {
      const int limit_seconds = random.UniformInt(10, 1000);
      workload.Submit(
          {.framework = random.PickOne({"a", "b", "c/x", "c/y"}),
           .size = StrCat("cpus:", random.UniformInt(1, 4), ";mem:", random.UniformInt(1, 4)),
           .runtime = 1s * random.UniformInt(1, limit_seconds),
           .time_limit = 1s * limit_seconds,
           .member_count = random.PickOne({1U, 1U, 2U, 3U})});
      workload.RunUntil(allocator.now() + 1s * random.UniformInt(0, 60), record_promises);
    }
    workload.RunUntil(24h, record_promises);
    for (const auto& [index, start_time] : promised_times) {
      EXPECT_LE(workload.jobs()[index].start_time.value_or(kNever), start_time) << "job " << index;
    }
    promise_count += promised_times.size();
  });
  EXPECT_GT(promise_count, 30);
}

TEST(BackfillPropertyTest, LightUserWaitsMinutesBehindLargeBatch) {
  ForSeeds(2, [](int seed) {
    RandomGenerator random(seed);
    TestAllocator allocator;
    allocator.AddTestAgent("n", "cpus:32");
    allocator.AddAskFramework("heavy", "heavy");
    allocator.AddAskFramework("light", "light");
    JobWorkload workload(allocator);
    const std::optional<Duration> time_limit =
        seed % 2 == 0 ? std::optional<Duration>(30min) : std::nullopt;
    for (int i = 0; i < 5000; ++i)
      workload.Submit({"heavy", "cpus:1", 1s * random.UniformInt(300, 900), time_limit});
    for (int hour = 1; hour <= 6; ++hour) {
      workload.RunUntil(1h * hour);
      const size_t index = workload.Submit({"light", "cpus:8", 5min, time_limit});
      workload.RunUntil(allocator.now() + 30min);
      const JobWorkload::Job& job = workload.jobs()[index];
      EXPECT_LT(job.start_time.value_or(kNever) - job.submit_time, 20min) << "in hour " << hour;
    }
  });
}

// The fraction of the cpu time that "gamer" gets beside "honest", while both have a backlog.
double MeasureShare(int seed, int cpus, Duration runtime, Duration time_limit) {
  RandomGenerator random(seed);
  TestAllocator allocator;
  allocator.AddTestAgent("n", "cpus:16");
  allocator.AddAskFramework("honest", "honest");
  allocator.AddAskFramework("gamer", "gamer");
  JobWorkload workload(allocator);
  for (int i = 0; i < 120; ++i)
    workload.Submit({"honest", "cpus:2", 1s * random.UniformInt(1200, 2400), 1h});
  for (Duration work(0); work < 120h; work += cpus * runtime) {
    workload.Submit({"gamer", StrCat("cpus:", cpus), runtime, time_limit});
  }
  workload.RunUntil(6h);
  std::map<std::string, double> cpu_time;
  for (const JobWorkload::Job& job : workload.jobs()) {
    if (!job.start_time) continue;
    const Duration duration = std::min<Duration>(job.runtime, 6h - *job.start_time);
    cpu_time[job.framework] +=
        static_cast<double>(ParseTestQuantities(job.size)[0].amount * duration.count());
  }
  return cpu_time["gamer"] / (cpu_time["gamer"] + cpu_time["honest"]);
}

TEST(BackfillPropertyTest, SplittingOrMisstatingJobsGainsNoShare) {
  ForSeeds(2, [](int seed) {
    // The fair order is exact to within one job of two cpus.
    constexpr double kFairShareAndOneJob = 0.5 + 2.0 / 16;
    EXPECT_LE(MeasureShare(seed, 1, 5min, 5min), kFairShareAndOneJob);
    EXPECT_LE(MeasureShare(seed, 2, 30min, 30min), kFairShareAndOneJob);
    EXPECT_LE(MeasureShare(seed, 2, 30min, 1000h), kFairShareAndOneJob);
    EXPECT_LE(MeasureShare(seed, 2, 2h, 2h), kFairShareAndOneJob);
  });
}

TEST(HoldBudgetTest, HoldsIdleAtMostFivePercentOfEachDay) {
  TestAllocator allocator;
  allocator.AddTestAgent("n", "cpus:100");
  for (const char* role : {"a", "b", "c"}) allocator.AddAskFramework(role, role);
  allocator.RestoreTask("c", "daemon", "n", "cpus:0.1");
  allocator.SubmitAsk("a", "blocked", "cpus:100", 3);
  std::vector<int> idle_minutes;
  for (int minute = 0; minute < 3 * 1440; ++minute) {
    allocator.SubmitAsk("b", "t", "cpus:1");
    allocator.Run();
    if (allocator.TakeEffects().placements.empty()) idle_minutes.push_back(minute);
    allocator.Advance(1min);
    ASSERT_OK(allocator.Finish("b", "t"));
  }
  EXPECT_GT(idle_minutes.back(), 1440) << "the budget does not recover";
  for (auto first = idle_minutes.begin(); first != idle_minutes.end(); ++first) {
    ASSERT_LE(std::ranges::lower_bound(idle_minutes, *first + 1440) - first, 72);
  }
}

}  // namespace
}  // namespace allot::test
