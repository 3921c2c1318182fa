// Lending, preemption and holds in the library.
#include <map>
#include <random>

#include "benchmarks/library.h"

namespace allot::bench::library {
namespace {

void FinishVictims(BenchmarkAllocator& allocator, const Effects& effects) {
  for (const Eviction& victim : effects.evictions)
    CheckOk(allocator.Finish(victim.framework, victim.task));
}

// The framework "batch" fills the agents with loans, and "prod" is guaranteed them all.
void Lend(BenchmarkAllocator& allocator, int agents, int loans_on_each) {
  allocator.AddAgents(agents, "cpus:8");
  CheckOk(allocator.SetQuota(
      "prod", {.guarantees = ParseTestQuantities(StrCat("cpus:", 8 * agents)), .lend = true}));
  allocator.AddAskFramework("prod", "prod");
  allocator.AddAskFramework("batch", "batch", true);
  allocator.AskFor("batch", StrCat("cpus:", 8 / loans_on_each), agents * loans_on_each);
  allocator.Allocate();
  CHECK_EQ(allocator.Describe().cluster.loans, allocator.agent_count() * loans_on_each);
}

// From the run that picks the victims to the run that has placed every ask.
void Reclaim(benchmark::State& state, BenchmarkAllocator& allocator) {
  allocator.AdvanceTo(30s);
  TimeIteration(state, [&] {
    FinishVictims(allocator, allocator.Allocate());
    allocator.Allocate();
  });
  CHECK_EQ(allocator.Describe().cluster.asks, 0U);
}

void ReclaimLoans(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator;
  Lend(allocator, agents, 1);
  allocator.AskFor("prod", "cpus:8", agents);
  Reclaim(state, allocator);
  state.SetLabel("target at 10,000: 1000 ms");
}
BENCHMARK_AT_TWO_SIZES(ReclaimLoans, 1000);

void ReclaimFourLoansForEachAsk(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator;
  Lend(allocator, agents, 8);
  allocator.AskFor("prod", "cpus:4", agents);
  Reclaim(state, allocator);
}
BENCHMARK_AT_TWO_SIZES(ReclaimFourLoansForEachAsk, 200);

void ReclaimForOneGang(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator;
  Lend(allocator, agents, 1);
  allocator.AskFor("prod", "cpus:8", agents, "t", "gang");
  Reclaim(state, allocator);
}
BENCHMARK_AT_TWO_SIZES(ReclaimForOneGang, 500);

// Entitled asks of many sizes, and no task that may go.
void VictimSearchWithNoEligibleVictims(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator({.hold_after = std::nullopt});
  allocator.AddAgents(agents, "cpus:8");
  allocator.AddAskFramework("batch", "batch", true);
  allocator.AskFor("batch", "cpus:8", agents);
  allocator.Allocate();
  for (const char* role : {"batch", "prod"}) {
    CheckOk(
        allocator.SetQuota(role, {.guarantees = ParseTestQuantities(StrCat("cpus:", 8 * agents))}));
  }
  allocator.AddAskFramework("prod", "prod");
  for (int i = 1; i <= agents / 10; ++i) {
    CheckOk(allocator.Ask({"prod", StrCat("t", i), {{"cpus", kUnit + i}}}));
  }
  allocator.AdvanceTo(30s);
  TimeIteration(state, [&] { CHECK(allocator.Allocate().empty()); });
}
BENCHMARK_AT_TWO_SIZES(VictimSearchWithNoEligibleVictims, 200);

// A gang in three sizes that fits only if each `compute` member avoids the agents with much memory,
// so the greedy assignment fails. With `extra_count` above 0 each size fits, but not all of them.
void SearchForMixedGang(benchmark::State& state, int agents, int extra_count) {
  BenchmarkAllocator allocator;
  allocator.AddAgents(agents / 4, "cpus:8;mem:64");
  allocator.AddAgents(agents / 2, "cpus:8;mem:16");
  allocator.AddAgents(agents / 4, "cpus:4;mem:16");
  allocator.AddAskFrameworks(1);
  allocator.AskFor("f0", "cpus:8;mem:8", agents / 2 + extra_count, "compute", "gang");
  allocator.AskFor("f0", "cpus:2;mem:32", agents / 4, "cache", "gang");
  allocator.AskFor("f0", "cpus:1;mem:24", agents / 4 - extra_count, "loader", "gang");
  TimeIteration(state, [&] { allocator.Run(); });
  CHECK_EQ(std::ssize(allocator.TakeEffects().placements), extra_count == 0 ? agents : 0);
  state.SetLabel("target at 10,000: 50 ms");
}

void PlaceMixedGang(benchmark::State& state, int agents) { SearchForMixedGang(state, agents, 0); }
BENCHMARK_AT_TWO_SIZES(PlaceMixedGang, 1000);

void RejectMixedGang(benchmark::State& state, int agents) { SearchForMixedGang(state, agents, 1); }
BENCHMARK_AT_TWO_SIZES(RejectMixedGang, 1000);

// Large asks hold a tenth of the agents, and start when the small tasks end.
void HoldAgents(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator;
  allocator.AddAgents(agents);
  allocator.AddAskFrameworks(2);
  allocator.AskFor("f0", "cpus:20", agents);
  allocator.Allocate();
  allocator.AskFor("f1", "cpus:32", agents / 5);
  allocator.AdvanceTo(60s);
  TimeIteration(state, [&] {
    allocator.Allocate();
    CHECK_EQ(allocator.Describe().cluster.held_agents, allocator.agent_count() / 10);
    CheckOk(allocator.Finish("f0", "*"));
    CHECK_EQ(allocator.Allocate().placements.size(), allocator.agent_count() / 5);
  });
}
BENCHMARK_AT_TWO_SIZES(HoldAgents, 2000);

// Four hours on 100 agents of 8 cpus. "prod" is guaranteed 60%, and nearly fills that every 20
// minutes. "batch" always has more to do. Tasks take 1 to 10 minutes; victims end after 10 s.
class UtilizationWorkload {
 public:
  static constexpr Duration kTick = 10s;
  static constexpr int kTicks = 4h / kTick;
  static constexpr double kCpus = 800;

  explicit UtilizationWorkload(bool lend) {
    site_.AddAgents(100, "cpus:8");
    CheckOk(site_.SetQuota("prod", {.guarantees = ParseTestQuantities("cpus:480"), .lend = lend}));
    site_.AddAskFramework("prod", "prod");
    site_.AddAskFramework("batch", "batch", true);
  }

  void Tick() {
    site_.AdvanceTo(site_.now() + kTick);
    for (; !ends_.empty() && ends_.begin()->first <= site_.now(); ends_.erase(ends_.begin())) {
      End(ends_.begin()->second);
    }
    for (int i = site_.now() % 20min == 10min ? 180 : 1; i > 0; --i) Submit("prod", prod_random_);
    while (batch_waiting_ < 200) Submit("batch", batch_random_);
    const Effects effects = site_.Allocate();
    for (const PlacedTask& placed : effects.placements) Start(placed.task);
    for (const Eviction& victim : effects.evictions)
      ends_.emplace(site_.now() + kTick, victim.task);
  }

  void Report(benchmark::State& state) {
    while (!jobs_.empty()) End(std::string(jobs_.begin()->first), true);
    const double capacity = kCpus * static_cast<double>(site_.now().count());
    state.counters["used_percent"] = 100 * used_ / capacity;
    state.counters["lost_percent"] = 100 * lost_ / capacity;
    state.counters["evictions"] = static_cast<double>(site_.Describe().cluster.evictions);
    state.counters["prod_longest_wait_s"] = std::chrono::duration<double>(longest_wait_).count();
  }

 private:
  struct Work {
    std::string framework;
    int cpus = 0;
    Duration length{0};
    Time asked{0};
    std::optional<Time> started;
  };

  void Submit(const std::string& framework, std::mt19937& random) {
    const std::string id = StrCat("t", next_id_++);
    const int cpus = 1 + static_cast<int>(random() % 3);
    jobs_[id] = {framework, cpus, kTick * static_cast<int>(6 + random() % 55), site_.now()};
    CheckOk(site_.Ask({framework, id, {{"cpus", cpus * kUnit}}}));
    if (framework == "batch") ++batch_waiting_;
  }

  void Start(const std::string& id) {
    Work& work = jobs_.at(id);
    work.started = site_.now();
    ends_.emplace(site_.now() + work.length, id);
    if (work.framework == "batch") --batch_waiting_;
    if (work.framework == "prod") longest_wait_ = std::max(longest_wait_, site_.now() - work.asked);
  }

  // All that a task did before it was evicted is lost.
  void End(const std::string& id, bool day_is_over = false) {
    const auto entry = jobs_.extract(id);
    if (entry.empty()) return;
    const Work& work = entry.mapped();
    const Duration ran = site_.now() - work.started.value_or(site_.now());
    const double cpu_time = static_cast<double>(work.cpus * ran.count());
    used_ += cpu_time;
    if (ran < work.length && !day_is_over) lost_ += cpu_time;
    CheckOk(site_.Finish(work.framework, id));
  }

  BenchmarkAllocator site_;
  std::mt19937 prod_random_{1};
  std::mt19937 batch_random_{2};
  std::map<std::string, Work> jobs_;
  std::multimap<Time, std::string> ends_;
  int next_id_ = 0;
  int batch_waiting_ = 0;
  double used_ = 0;
  double lost_ = 0;
  Duration longest_wait_{0};
};

void Utilization(benchmark::State& state, bool lend) {
  UtilizationWorkload day(lend);
  while (state.KeepRunning()) day.Tick();
  day.Report(state);
}
BENCHMARK_CAPTURE(Utilization, without_lend, false)->Iterations(UtilizationWorkload::kTicks);
BENCHMARK_CAPTURE(Utilization, with_lend, true)->Iterations(UtilizationWorkload::kTicks);

}  // namespace
}  // namespace allot::bench::library
