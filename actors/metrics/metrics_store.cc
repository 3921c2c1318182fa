#include "actors/metrics/metrics_store.h"

#include <allot/reports.h>
#include <allot/translate.h>

#include <algorithm>
#include <vector>

namespace allot::metrics {
namespace {

constexpr size_t kMaxRecentRuns = 1024;
constexpr std::chrono::minutes kHistoryLength(5);

// Groups sort before users.
std::pair<bool, std::string> GetTenantKey(const v1::Tenant& tenant) {
  return {tenant.has_user(), tenant.has_user() ? tenant.user() : tenant.group()};
}

}  // namespace

void LatencySummary::Add(double seconds) {
  ++count_;
  sum_ += seconds;
  recent_.push_back(seconds);
  if (recent_.size() > kMaxRecentRuns) recent_.pop_front();
}

void LatencySummary::Summarize(v1::Summary& summary) const {
  summary.set_count(count_);
  summary.set_sum(sum_);
  if (recent_.empty()) return;
  std::vector<double> sorted(recent_.begin(), recent_.end());
  std::ranges::sort(sorted);
  const auto nearest_rank = [&](size_t per_mille) {
    return sorted[(sorted.size() * per_mille - 1) / 1000];
  };
  summary.set_min(sorted.front());
  summary.set_p50(nearest_rank(500));
  summary.set_p90(nearest_rank(900));
  summary.set_p95(nearest_rank(950));
  summary.set_p99(nearest_rank(990));
  summary.set_p999(nearest_rank(999));
  summary.set_max(sorted.back());
}

void MetricsStore::Apply(const v1::Snapshot& snapshot, std::chrono::seconds now) {
  const v1::Report& changes = snapshot.changes();
  if (changes.has_cluster()) cluster_ = changes.cluster();
  for (const std::string& role : changes.removed_roles()) roles_.erase(role);
  for (const v1::Tenant& tenant : changes.removed_tenants()) tenants_.erase(GetTenantKey(tenant));
  for (const std::string& framework : changes.removed_frameworks()) frameworks_.erase(framework);
  for (const v1::RoleReport& role : changes.roles()) roles_[role.role()] = role;
  for (const v1::TenantReport& tenant : changes.tenants())
    tenants_[GetTenantKey(tenant.tenant())] = tenant;
  for (const v1::FrameworkReport& framework : changes.frameworks()) {
    frameworks_[framework.id()] = framework;
  }
  for (const v1::Snapshot::Run& run : snapshot.runs()) {
    run_time_.Add(run.seconds());
    run_latency_.Add(run.latency_seconds());
    counters_.set_offers(counters_.offers() + run.offers());
    counters_.set_placements(counters_.placements() + run.placements());
    v1::RunSample& maxima = history_[now];
    maxima.set_run_time(std::max(maxima.run_time(), run.seconds()));
    maxima.set_run_latency(std::max(maxima.run_latency(), run.latency_seconds()));
  }
  history_.erase(history_.begin(), history_.lower_bound(now - kHistoryLength));
  counters_.set_events(snapshot.events());
  counters_.set_waiting_requests(snapshot.waiting_requests());
}

void MetricsStore::Answer(const v1::MetricsQuery& query, std::chrono::seconds now,
                          v1::Metrics& metrics) const {
  metrics = counters_;
  run_time_.Summarize(*metrics.mutable_run_time());
  run_latency_.Summarize(*metrics.mutable_run_latency());
  for (const auto& [time, maxima] : history_) {
    if (time < now - kHistoryLength) continue;  // only a snapshot erases old samples
    (*metrics.add_history() = maxima).set_seconds_ago((now - time).count());
  }
  v1::Report& state = *metrics.mutable_state();
  *state.mutable_cluster() = cluster_;
  // A new agent changes every share, so shares are computed here instead of in snapshots.
  const Quantities total = FromMessages(cluster_.total());
  const std::vector<std::string> exclude(cluster_.exclude().begin(), cluster_.exclude().end());
  for (const auto& [name, role] : roles_) {
    v1::RoleReport& report = *state.add_roles();
    report = role;
    report.set_share(DominantShare(FromMessages(role.held()), total, exclude));
  }
  for (const auto& [key, tenant] : tenants_) *state.add_tenants() = tenant;
  if (query.without_frameworks()) return;
  for (const auto& [id, framework] : frameworks_) *state.add_frameworks() = framework;
}

}  // namespace allot::metrics
