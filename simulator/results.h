// What one simulation yields, and the statistics that are derived from it.
#pragma once

#include <array>

#include "simulator/trace.h"

namespace allot::simulator {

struct JobResult {
  std::optional<Time> start_time;  // of its last attempt; none if it never ran to its end
  uint32_t eviction_count = 0;
};

// The state at one of the evenly spaced sample times.
struct Sample {
  Time time{0};
  double utilization = 0;
  size_t waiting_count = 0;
};

struct RoleUsage {
  std::string role;
  std::string resource;  // that `guarantee` and `allocated` are of
  double guarantee = 0;
  Duration time_below_guarantee{0};  // while it had jobs waiting
  std::vector<double> allocated;     // at each sample time
};

// Amounts of work and fractions are of the main resource.
struct SimulationResult {
  std::string name;
  std::string
      main_resource;  // "gpus" if the jobs and the agents have some, otherwise the first requested
  std::vector<JobResult> jobs;
  double utilization = 0;
  double fragmentation = 0;  // the mean fraction that was free while a job waited
  size_t eviction_count = 0;
  double lost_hours = 0;
  std::vector<Sample> samples;
  std::vector<RoleUsage> guaranteed_roles;
};

struct WaitStatistics {
  // The upper bounds of the histogram's buckets, except for the last, which has none.
  static constexpr std::array<int64_t, 7> kBucketSeconds = {0, 60, 600, 3600, 14400, 86400, 604800};

  size_t job_count = 0;  // that have a wait
  double mean_bounded_slowdown = 0;
  double mean_seconds = 0;
  double median_seconds = 0;
  double p99_seconds = 0;
  double max_seconds = 0;
  std::array<size_t, kBucketSeconds.size() + 1> histogram{};
};

struct WaitSummary {
  WaitStatistics overall;
  std::vector<std::pair<std::string, WaitStatistics>> by_role;  // sorted by name
  std::vector<std::pair<std::string, WaitStatistics>> by_size;  // ascending
};

// `waits` is by job index, and `roles` by owner index. Sizes are grouped by `resource`.
WaitSummary SummarizeWaits(const Trace& trace, const std::vector<std::optional<Duration>>& waits,
                           const std::vector<std::string>& roles, const std::string& resource);

// The amount of `name` in `quantities`, or 0.
Amount GetAmount(const Quantities& quantities, absl::string_view name);

}  // namespace allot::simulator
