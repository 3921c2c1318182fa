// Schedulers that load a master, in its process or through gRPC.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <vector>

#include "benchmarks/cluster.h"

namespace allot::bench {

// Ends `count` tasks, one each millisecond. Returns the milliseconds from each end until a
// scheduler received that agent's next grant.
using EndTasks = std::function<std::vector<double>(size_t count)>;
// Fills the cluster through that many schedulers, which want more by offers or by asks.
EndTasks FillCluster(Cluster& cluster, int schedulers, bool asks);
double ComputePercentile(std::vector<double> values, size_t percent);

// 100 schedulers answer as fast as offers come. An agent is offered again only after the answer has
// been applied, so the count is of whole round trips.
void AnswerOffers(benchmark::State& state, Cluster& cluster, bool accepts);

}  // namespace allot::bench
