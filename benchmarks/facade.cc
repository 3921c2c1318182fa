// The facade and the metrics, with schedulers in the master's process.
#include <allot/allocator_actor.h>

#include <thread>

#include "benchmarks/workloads.h"

namespace allot::bench {
namespace {

using namespace std::chrono_literals;

// On a full cluster, one task ends each millisecond.
void TaskEndToNextGrant(benchmark::State& state, bool asks) {
  Cluster cluster;
  const EndTasks end_tasks = FillCluster(cluster, kFrameworks, asks);
  std::vector<double> latencies;
  while (state.KeepRunningBatch(state.max_iterations)) latencies = end_tasks(state.max_iterations);
  state.counters["p50_ms"] = ComputePercentile(latencies, 50);
  state.counters["p99_ms"] = ComputePercentile(latencies, 99);
  state.counters["max_ms"] = ComputePercentile(latencies, 100);
}
BENCHMARK_CAPTURE(TaskEndToNextGrant, offers, false)->Iterations(5000)->UseRealTime();
BENCHMARK_CAPTURE(TaskEndToNextGrant, asks, true)->Iterations(5000)->UseRealTime();

void OffersAnswered(benchmark::State& state, bool accepts) {
  Cluster cluster;
  AnswerOffers(state, cluster, accepts);
}
BENCHMARK_CAPTURE(OffersAnswered, declined, false)
    ->Iterations(30)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(OffersAnswered, accepted_and_finished, true)
    ->Iterations(10)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

// From an event that changes one role to its snapshot, with this many agents and roles.
void MetricsSnapshot(benchmark::State& state) {
  SystemConfig config;
  caf::actor_system system(config);
  const caf::scoped_actor self(system);
  const caf::actor allocator =
      SpawnAllocator(system, {.automatic_runs = false, .snapshot_interval = 0ms}, self, self)
          .value();
  const auto change = [&](const Parcel<v1::Request>& request) {
    Call<v1::Reply>(self, allocator, request);
    for (int roles = 0; roles == 0;) {
      self->receive([&](const Parcel<v1::Snapshot>& s) { roles = s->changes().roles_size(); });
    }
  };
  const int agents = static_cast<int>(state.range(0));
  change(OperatorRequest(AgentLines(agents) + IdleFrameworkLines(agents / 50) +
                         QuotaLines(static_cast<int>(state.range(1)))));
  const std::array weights = {OperatorRequest("weight q0 2"), OperatorRequest("weight q0 3")};
  size_t request_index = 0;
  for (auto _ : state) change(weights[request_index++ % 2]);
  self->send_exit(allocator, caf::exit_reason::user_shutdown);
}
BENCHMARK(MetricsSnapshot)
    ->Args({50, 3})
    ->Args({kAgents, 3000})
    ->Iterations(5000)
    ->UseRealTime()
    ->Unit(benchmark::kMicrosecond);

// All metrics of 3,000 roles and 1,000 frameworks.
void MetricsQuery(benchmark::State& state) {
  const Cluster cluster;
  cluster.ApplyScenario(AgentLines(kAgents) + IdleFrameworkLines(kFrameworks) + QuotaLines(3000));
  const auto query = [&] {
    return Call<v1::Metrics>(cluster.self, cluster.master.metrics, Parcel<v1::MetricsQuery>());
  };
  while (query()->state().roles().empty()) std::this_thread::sleep_for(10ms);
  for (auto _ : state) query();
}
BENCHMARK(MetricsQuery)->Iterations(200)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace allot::bench
