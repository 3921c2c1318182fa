// The latest state of an allocator, maintained from its incremental snapshots.
#pragma once

#include <allot/metrics.pb.h>

#include <chrono>
#include <deque>
#include <map>
#include <string>
#include <utility>

namespace allot::metrics {

class LatencySummary {
 public:
  void Add(double seconds);
  void Summarize(v1::Summary& summary) const;

 private:
  std::deque<double> recent_;
  uint64_t count_ = 0;
  double sum_ = 0;
};

class MetricsStore {
 public:
  // Takes time proportional to the size of `snapshot`.
  void Apply(const v1::Snapshot& snapshot, std::chrono::seconds now);
  void Answer(const v1::MetricsQuery& query, std::chrono::seconds now, v1::Metrics& metrics) const;

 private:
  v1::ClusterReport cluster_;
  std::map<std::string, v1::RoleReport> roles_;
  std::map<std::pair<bool, std::string>, v1::TenantReport> tenants_;
  std::map<std::string, v1::FrameworkReport> frameworks_;
  LatencySummary run_time_;
  LatencySummary run_latency_;
  std::map<std::chrono::seconds, v1::RunSample> history_;
  v1::Metrics counters_;
};

}  // namespace allot::metrics
