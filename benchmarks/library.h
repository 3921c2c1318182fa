// An Allocator that is called directly, with shorthands for filling it.
#pragma once

#include <absl/strings/str_cat.h>
#include <allot/allocator.h>
#include <benchmark/benchmark.h>
#include <glog/logging.h>

#include <chrono>

namespace allot::bench::library {

using namespace std::chrono_literals;
using absl::StrCat;

inline void CheckOk(const absl::Status& status) { CHECK(status.ok()) << status; }

inline Quantities ParseTestQuantities(absl::string_view text) {
  return ParseQuantities(text).value();
}

inline std::string GetTeamRole(int i) { return StrCat("org", i % 10, "/team", i % 100); }

// Agents are named n0, n1... and frameworks f0, f1...
class BenchmarkAllocator : public Allocator {
 public:
  explicit BenchmarkAllocator(const Options& options = {}) : Allocator(Create(options).value()) {}

  Resources ParseResources(absl::string_view text) { return catalog().Parse(text).value(); }

  void AddAgents(int count, absl::string_view size = "cpus:32;mem:131072") {
    for (int i = 0; i < count; ++i) {
      CheckOk(AddAgent({.id = StrCat("n", agent_count()),
                        .resources = ParseResources(size),
                        .attributes = {{"rack", StrCat("r", i % 100)}}}));
    }
  }
  void AddOfferFrameworks(int count) {
    for (int i = 0; i < count; ++i) CheckOk(AddFramework({StrCat("f", i), {{GetTeamRole(i)}}}));
  }
  void AddAskFramework(const std::string& id, const std::string& role, bool preemptible = false) {
    CheckOk(AddFramework({.id = id,
                          .roles = {{.role = role, .suppressed = true}},
                          .can = {.preemptible = preemptible}}));
  }
  void AddAskFrameworks(int count) {
    for (int i = 0; i < count; ++i) AddAskFramework(StrCat("f", i), GetTeamRole(i));
  }
  void AskFor(const std::string& framework, absl::string_view size, int count,
              const std::string& task = "t", const std::string& gang = "") {
    CheckOk(Ask({framework, task, ParseTestQuantities(size), "", count, 0, gang}));
  }

  Effects Allocate() {
    Run();
    return TakeEffects();
  }
  void DeclineAll(const Effects& effects, Duration refuse) {
    std::vector<OfferId> ids;
    ids.reserve(effects.offers.size());
    for (const Offer& offer : effects.offers) ids.push_back(offer.id);
    CheckOk(Decline(ids, refuse));
  }
};

// Times one iteration of a benchmark that uses manual time.
template <class Work>
void TimeIteration(benchmark::State& state, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  state.SetIterationTime(
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

// Runs `job`, which sets up a new allocator and calls TimeIteration(), at a size and at ten times
// that size. The time for each item stays level unless something is quadratic.
using Job = void (*)(benchmark::State& state, int size);
inline bool RegisterAtTwoSizes(const char* name, Job job, int small) {
  const auto run = [job](benchmark::State& state) {
    const int size = static_cast<int>(state.range(0));
    while (state.KeepRunning()) job(state, size);
    state.counters["each"] = benchmark::Counter(
        size, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert);
  };
  benchmark::RegisterBenchmark(name, run)
      ->Arg(small)
      ->Arg(int64_t{10} * small)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
  return true;
}
#define BENCHMARK_AT_TWO_SIZES(job, small) const bool k##job = RegisterAtTwoSizes(#job, job, small)

}  // namespace allot::bench::library
