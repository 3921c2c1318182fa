// Placement on a GPU cluster: `pack`, affinity, spread and topology.
#include <ctime>
#include <functional>
#include <random>

#include "benchmarks/library.h"

namespace allot::bench::library {
namespace {

constexpr int kGpuAgentCount = 50'000;
constexpr int kAsksPerRun = 100;

using MakeAsk = std::function<AskSpec(std::mt19937&)>;

// Racks of 25 equal agents, in 40 blocks and 3 zones.
void AddGpuAgents(BenchmarkAllocator& allocator) {
  struct AgentType {
    const char* resources;
    const char* model;
  };
  constexpr std::array<AgentType, 8> kTypes = {{{"cpus:96;mem:384Gi;gpus:8", "a"},
                                                {"cpus:96;mem:384Gi;gpus:8", "a"},
                                                {"cpus:128;mem:768Gi;gpus:8", "b"},
                                                {"cpus:64;mem:256Gi;gpus:8", "c"},
                                                {"cpus:32;mem:128Gi;gpus:4", "c"},
                                                {"cpus:104;mem:512Gi;gpus:2", "d"},
                                                {"cpus:64;mem:256Gi;gpus:2", "d"},
                                                {"cpus:16;mem:64Gi;gpus:1", "e"}}};
  for (int i = 0; i < kGpuAgentCount; ++i) {
    const AgentType& type = kTypes[i / 25 % kTypes.size()];
    CheckOk(allocator.AddAgent({.id = StrCat("n", 100'000 + i),
                                .resources = allocator.ParseResources(type.resources),
                                .zone = StrCat("z", 3 * i / kGpuAgentCount),
                                .attributes = {{"model", type.model},
                                               {"block", StrCat("b", i / 1250)},
                                               {"rack", StrCat("r", i / 25)}}}));
  }
  allocator.AddAskFramework("f", "r");
}

// One of `class_count` sizes. Half of them request a share of a GPU.
AskSpec MakeGpuAsk(uint32_t class_count, std::mt19937& random) {
  constexpr std::array<Amount, 20> kGpus = {0,    0,    110,  230,  250,  320,  470,
                                            500,  550,  650,  740,  810,  1000, 1000,
                                            1000, 1000, 1000, 1000, 2000, 4000};
  const auto ask_class = static_cast<Amount>(random() % class_count);
  const Amount gpus = kGpus[ask_class % std::ssize(kGpus)];
  const Amount cpus = std::max<Amount>(gpus, 300) * (4 + 2 * (ask_class / 20 % 5));
  const Amount mem = cpus * (2048 + ask_class / 100 * 32);
  return {.size = {{"cpus", cpus}, {"gpus", gpus}, {"mem", mem}}};
}

// Returns the CPU time of one run, in seconds.
double TimeRun(BenchmarkAllocator& allocator, size_t& placement_count) {
  const std::clock_t start = std::clock();
  placement_count += allocator.Allocate().placements.size();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

// Reports the CPU time of the runs for each placement. Submitting the asks is not timed.
void TimePlacements(benchmark::State& state, int ask_count, const MakeAsk& make_ask) {
  BenchmarkAllocator allocator;
  AddGpuAgents(allocator);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  size_t placement_count = 0;
  double seconds = 0;
  while (state.KeepRunning()) {
    for (int i = 1; i <= ask_count; ++i) {
      AskSpec ask = make_ask(random);
      ask.framework = std::string("f");  // g++ 12 misreports an assignment from a literal
      ask.task = StrCat("t", i);
      CheckOk(allocator.Ask(ask));
      if (i % kAsksPerRun == 0) seconds += TimeRun(allocator, placement_count);
    }
    state.SetIterationTime(seconds / static_cast<double>(placement_count));
  }
  state.counters["placements"] = static_cast<double>(placement_count);
}

// The asks request 85% of the GPUs.
constexpr int kFillingAskCount = 250'000;

void PackGpus(benchmark::State& state) {
  const auto class_count = static_cast<uint32_t>(state.range(0));
  TimePlacements(state, kFillingAskCount,
                 [&](std::mt19937& random) { return MakeGpuAsk(class_count, random); });
  state.SetLabel("target: 20 us");
}

void PackGpusByModel(benchmark::State& state) {
  TimePlacements(state, kFillingAskCount / 2, [](std::mt19937& random) {
    AskSpec ask = MakeGpuAsk(100, random);
    const std::string model(1, "abcd"[random() % 4]);
    if (random() % 3 == 0 && ask.size[1].amount <= 2 * kUnit) {
      ask.rules = std::make_shared<PlacementRules>(
          PlacementRules{.where = {{{"model", Constraint::Test::kEquals, model}}}});
    }
    return ask;
  });
  state.SetLabel("target: 20 us");
}

// 100,000 replicas of range(0) services, each with an anti-affinity or a spread rule over `key`.
void PlaceReplicas(benchmark::State& state, bool is_spread, const char* key) {
  TimePlacements(state, 100'000, [&](std::mt19937& random) {
    const auto service = static_cast<uint32_t>(random() % state.range(0));
    std::mt19937 service_random(service);
    AskSpec ask = MakeGpuAsk(100, service_random);
    const std::string name = StrCat("s", service);
    const TaskSelector selector{{{{"app", Constraint::Test::kEquals, name}}}};
    PlacementRules rules{.labels = {{"app", name}}};
    if (is_spread) {
      rules.spread = {{key, selector}};
    } else {
      rules.anti_affinity = {{key, selector}};
    }
    ask.rules = std::make_shared<PlacementRules>(std::move(rules));
    return ask;
  });
  state.SetLabel("target: 50 us");
}

// Ten gangs in turn, each of a new size.
void PlaceGangInBlock(benchmark::State& state) {
  constexpr int kGangCount = 10;
  BenchmarkAllocator allocator({.topology = {"block", "rack"}});
  AddGpuAgents(allocator);
  allocator.AskFor("f", "cpus:4;mem:16384;gpus:1", 20'000);
  allocator.Allocate();
  const auto rules = std::make_shared<PlacementRules>(PlacementRules{.required_topology = "block"});
  while (state.KeepRunning()) {
    size_t placement_count = 0;
    double seconds = 0;
    for (int i = 0; i < kGangCount; ++i) {
      const std::string id = StrCat("g", i);
      CheckOk(
          allocator.Ask({.framework = "f",
                         .task = id,
                         .size = ParseTestQuantities(StrCat("cpus:", 8 + i, ";mem:65536;gpus:4")),
                         .count = 1024,
                         .gang = id,
                         .rules = rules}));
      seconds += TimeRun(allocator, placement_count);
    }
    CHECK_EQ(placement_count, size_t{1024} * kGangCount);
    state.SetIterationTime(seconds / kGangCount);
  }
  state.SetLabel("target: 10,000 us");
}

void RunOnce(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(1)->UseManualTime()->Unit(benchmark::kMicrosecond);
}

BENCHMARK(PackGpus)->Arg(100)->Arg(10'000)->Apply(RunOnce);
BENCHMARK(PackGpusByModel)->Apply(RunOnce);
BENCHMARK_CAPTURE(PlaceReplicas, AntiAffinityByHost, false, "@hostname")
    ->Arg(10)
    ->Arg(1000)
    ->Apply(RunOnce);
BENCHMARK_CAPTURE(PlaceReplicas, AntiAffinityByRack, false, "rack")->Arg(1000)->Apply(RunOnce);
BENCHMARK_CAPTURE(PlaceReplicas, SpreadByZone, true, "@zone")->Arg(10)->Arg(1000)->Apply(RunOnce);
BENCHMARK_CAPTURE(PlaceReplicas, SpreadByRack, true, "rack")->Arg(1000)->Apply(RunOnce);
BENCHMARK(PlaceGangInBlock)->Apply(RunOnce);

}  // namespace
}  // namespace allot::bench::library
