// The library's targets for a run, with a framework for every 50 agents.
#include "benchmarks/library.h"

namespace allot::bench::library {
namespace {

int GetAgentCount(const benchmark::State& state) { return static_cast<int>(state.range(0)); }

void RunThatOffersEveryAgent(benchmark::State& state) {
  BenchmarkAllocator allocator;
  allocator.AddAgents(GetAgentCount(state));
  allocator.AddOfferFrameworks(GetAgentCount(state) / 50);
  while (state.KeepRunning()) {
    Effects effects;
    TimeIteration(state, [&] { effects = allocator.Allocate(); });
    CHECK_EQ(effects.offers.size(), allocator.agent_count());
    allocator.DeclineAll(effects, 0s);
  }
  state.SetLabel("target at 50,000: 25 ms");
}
BENCHMARK(RunThatOffersEveryAgent)
    ->Arg(5000)
    ->Arg(50'000)
    ->Iterations(20)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

void AllOffered(BenchmarkAllocator& allocator, int agents) {
  allocator.AddOfferFrameworks(agents / 50);
}

void RolesUnderQuota(BenchmarkAllocator& allocator, int agents) {
  allocator.AddOfferFrameworks(agents / 50);
  for (int i = 0; i < agents * 3 / 50; ++i) {
    CheckOk(allocator.SetQuota(StrCat("q", i), {ParseTestQuantities("cpus:32;mem:131072"),
                                                ParseTestQuantities("cpus:64")}));
  }
}

// Four frameworks have declined every agent, and the others have suppressed their roles.
void Filters(BenchmarkAllocator& allocator, int agents) {
  allocator.AddAskFrameworks(agents / 50);
  for (int i = 0; i < 4; ++i) CheckOk(allocator.Revive(StrCat("f", i)));
  for (int i = 0; i < 4; ++i) allocator.DeclineAll(allocator.Allocate(), 24h);
  CHECK_EQ(allocator.Describe().cluster.filters, 4 * allocator.agent_count());
}

void WaitingAsks(BenchmarkAllocator& allocator, int agents) {
  allocator.AddAskFrameworks(agents / 50);
  for (int i = 0; i < agents / 50; ++i) {
    allocator.AskFor(StrCat("f", i), StrCat("cpus:", 20 + i % 10, ";mem:1024"), 1050);
  }
}

// With `stirred`, an event that makes no difference comes before each run, so that it has to look.
void RunWithNothingToDo(benchmark::State& state, void (*fill)(BenchmarkAllocator&, int),
                        bool with_noop_event) {
  BenchmarkAllocator allocator;
  allocator.AddAgents(GetAgentCount(state));
  fill(allocator, GetAgentCount(state));
  while (!allocator.Allocate().empty()) continue;
  while (state.KeepRunning()) {
    allocator.AdvanceTo(allocator.now() + 1ms);
    if (with_noop_event)
      CheckOk(allocator.SetWeight("unused", allocator.now().count() % 2 == 0 ? 1 : 2));
    allocator.Run();
  }
  CHECK(!allocator.HasEffects());
  state.SetLabel("target at 50,000: 100 us");
}
void Idle(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(5000)->Arg(50'000)->Iterations(200)->Unit(benchmark::kMicrosecond);
}
BENCHMARK_CAPTURE(RunWithNothingToDo, offered, AllOffered, false)->Apply(Idle);
BENCHMARK_CAPTURE(RunWithNothingToDo, quota, RolesUnderQuota, false)->Apply(Idle);
BENCHMARK_CAPTURE(RunWithNothingToDo, filters, Filters, false)->Apply(Idle);
BENCHMARK_CAPTURE(RunWithNothingToDo, asks, WaitingAsks, false)->Apply(Idle);
BENCHMARK_CAPTURE(RunWithNothingToDo, offered_stirred, AllOffered, true)->Apply(Idle);
BENCHMARK_CAPTURE(RunWithNothingToDo, quota_stirred, RolesUnderQuota, true)->Apply(Idle);
BENCHMARK_CAPTURE(RunWithNothingToDo, filters_stirred, Filters, true)->Apply(Idle);
BENCHMARK_CAPTURE(RunWithNothingToDo, asks_stirred, WaitingAsks, true)->Apply(Idle);

// One accept with 20 steps, on an agent with this many labelled reservations.
void ReserveAndUnreserve(benchmark::State& state) {
  BenchmarkAllocator allocator;
  const auto labelled = [](int number) {
    const Reservation reservation{GetTeamRole(0), true, "ops", {{"id", StrCat(number)}}};
    return ResourceSpec{.kind = {.name = "cpus", .reservations = {reservation}}, .amount = kUnit};
  };
  std::vector<ResourceSpec> specs = {{.kind = {.name = "cpus"}, .amount = 100 * kUnit}};
  for (int i = 0; i < state.range(0); ++i) specs.push_back(labelled(i));
  CheckOk(allocator.AddAgent({"n0", allocator.catalog().Make(specs).value()}));
  allocator.AddOfferFrameworks(1);
  std::vector<Step> steps;
  for (const Step::Type type : {Step::Type::kReserve, Step::Type::kUnreserve}) {
    for (int i = 1; i <= 10; ++i) {
      steps.push_back({type, allocator.catalog().Make(std::vector{labelled(-i)}).value()});
    }
  }
  while (state.KeepRunning()) {
    const std::array offers = {allocator.Allocate().offers.at(0).id};
    TimeIteration(state, [&] { CheckOk(allocator.Accept(offers, steps, 0s)); });
  }
  state.SetLabel("target at 6,400: 10 ms");
}
BENCHMARK(ReserveAndUnreserve)
    ->Arg(640)
    ->Arg(6400)
    ->Iterations(10)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace allot::bench::library
