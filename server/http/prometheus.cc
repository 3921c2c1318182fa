#include "server/http/prometheus.h"

#include <absl/container/flat_hash_set.h>
#include <allot/translate.h>
#include <prometheus/text_serializer.h>

#include <limits>
#include <map>

namespace allot {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;
using prometheus::MetricType;

// Rebuilt for each scrape, so that a removed role or framework leaves no stale series.
class MetricFamilies {
 public:
  void AddGauge(const char* name, const char* help, double value, Labels labels = {}) {
    prometheus::ClientMetric& metric = Add(name, help, MetricType::Gauge);
    metric.gauge.value = value;
    metric.label = std::move(labels);
  }

  void AddCount(const char* name, const char* help, uint64_t value, Labels labels = {}) {
    AddGauge(name, help, static_cast<double>(value), std::move(labels));
  }

  void AddCounter(const char* name, const char* help, uint64_t value) {
    Add(name, help, MetricType::Counter).counter.value = static_cast<double>(value);
  }

  // A gauge for each resource name.
  void AddResourceGauges(const char* name, const char* help, const QuantityMessages& quantities,
                         const Labels& labels = {}) {
    for (const v1::Quantity& quantity : quantities) {
      Labels all = labels;
      all.push_back({"resource", quantity.name()});
      AddGauge(name, help, static_cast<double>(quantity.thousandths()) / kUnit, std::move(all));
    }
  }

  void AddSummary(const char* name, const char* help, const v1::Summary& from) {
    auto& summary = Add(name, help, MetricType::Summary).summary;
    summary = {from.count(),
               from.sum(),
               {{0, from.min()},
                {0.5, from.p50()},
                {0.9, from.p90()},
                {0.95, from.p95()},
                {0.99, from.p99()},
                {0.999, from.p999()},
                {1, from.max()}}};
    if (from.count() > 0) return;
    for (auto& quantile : summary.quantile)
      quantile.value = std::numeric_limits<double>::quiet_NaN();
  }

  void AddHistogram(const char* name, const char* help, const v1::WaitHistogram& waits,
                    Labels labels) {
    prometheus::ClientMetric& metric = Add(name, help, MetricType::Histogram);
    metric.label = std::move(labels);
    auto& histogram = metric.histogram;
    histogram.sample_sum = waits.sum_seconds();
    for (int index = 0; index < waits.counts_size(); ++index) {
      histogram.sample_count += waits.counts(index);
      histogram.bucket.push_back(
          {histogram.sample_count, index < waits.upper_bound_seconds_size()
                                       ? waits.upper_bound_seconds(index)
                                       : std::numeric_limits<double>::infinity()});
    }
  }

  std::string Serialize() && {
    std::vector<prometheus::MetricFamily> all;
    all.reserve(families_.size());
    for (auto& [name, family] : families_) all.push_back(std::move(family));
    return prometheus::TextSerializer().Serialize(all);
  }

 private:
  prometheus::ClientMetric& Add(absl::string_view name, const char* help, MetricType type) {
    const auto [entry, added] = families_.try_emplace(name);
    if (added) entry->second = {"allot_" + std::string(name), help, type};
    return entry->second.metric.emplace_back();
  }

  std::map<absl::string_view, prometheus::MetricFamily> families_;
};

void AddActivity(const v1::Metrics& metrics, MetricFamilies& out) {
  out.AddSummary("run_duration_seconds", "How long allocation runs take.", metrics.run_time());
  out.AddSummary("run_latency_seconds", "From when a run is due to its start.",
                 metrics.run_latency());
  out.AddCounter("offers_made_total", "Offers made.", metrics.offers());
  out.AddCounter("placements_total", "Asks placed.", metrics.placements());
  out.AddCounter("events_total", "Events handled.", metrics.events());
  out.AddCount("waiting_requests", "Requests in the allocator's mailbox.",
               metrics.waiting_requests());
}

void AddCluster(const v1::ClusterReport& cluster, MetricFamilies& out) {
  // An unused resource gets a zero sample, so that a utilisation query always has a result.
  QuantityMessages held = cluster.held();
  absl::flat_hash_set<std::string> names;
  for (const v1::Quantity& quantity : held) names.insert(quantity.name());
  for (const v1::Quantity& quantity : cluster.total()) {
    if (!names.contains(quantity.name())) held.Add()->set_name(quantity.name());
  }
  out.AddResourceGauges("cluster_capacity", "Resources on all agents.", cluster.total());
  out.AddResourceGauges("cluster_held", "Resources in offers and tasks.", held);
  out.AddResourceGauges("cluster_pending", "Resources that waiting asks want.", cluster.pending());
  out.AddResourceGauges("cluster_held_idle",
                        "Free resources that holds and reservations keep idle.",
                        cluster.held_idle());
  out.AddCount("agents", "Agents, active or not.", cluster.agents());
  out.AddCount("held_agents", "Agents held for a large ask.", cluster.held_agents());
  out.AddCount("frameworks", "Frameworks, active or not.", cluster.frameworks());
  out.AddCount("outstanding_offers", "Offers that await an answer.", cluster.offers());
  out.AddCount("tasks", "Running tasks.", cluster.tasks());
  out.AddCount("asks", "Waiting asks.", cluster.asks());
  out.AddCount("filters", "Live offer filters.", cluster.filters());
  out.AddCount("loans", "Tasks that run on a lent guarantee.", cluster.loans());
  out.AddCount("victims", "Evicted tasks that still run.", cluster.victims());
  out.AddCounter("evictions_total", "Tasks evicted.", cluster.evictions());
}

void AddRole(const v1::RoleReport& role, MetricFamilies& out) {
  const Labels labels = {{"role", role.role()}};
  out.AddGauge("role_weight", "A role's weight.", role.weight(), labels);
  out.AddGauge("role_dominant_share", "A subtree's share, from 0 to 1.", role.share(), labels);
  out.AddCount("role_filters", "Live filters of a role's own members.", role.filters(), labels);
  out.AddResourceGauges("role_guarantee", "A role's guarantee.", role.guarantees(), labels);
  out.AddResourceGauges("role_limit", "A role's limit.", role.limits(), labels);
  out.AddResourceGauges("role_consumed", "What counts against a role's quota.", role.consumed(),
                        labels);
  out.AddResourceGauges("role_held", "A subtree's offers and tasks.", role.held(), labels);
  out.AddResourceGauges("role_reserved", "What is reserved for a subtree.", role.reserved(),
                        labels);
  out.AddResourceGauges("role_pending", "A subtree's waiting asks.", role.pending(), labels);
  if (role.has_waits()) {
    out.AddHistogram("role_wait_seconds", "The waits of a role's placed asks.", role.waits(),
                     labels);
  }
}

void AddTenant(const v1::TenantReport& report, MetricFamilies& out) {
  if (report.tenant().has_user()) {
    const Labels labels = {{"user", report.tenant().user()}};
    out.AddResourceGauges("user_held", "A user's offers and tasks.", report.held(), labels);
    out.AddResourceGauges("user_pending", "A user's waiting asks.", report.pending(), labels);
  } else {
    const Labels labels = {{"group", report.tenant().group()}};
    out.AddResourceGauges("group_held", "A group's offers and tasks.", report.held(), labels);
    out.AddResourceGauges("group_pending", "A group's waiting asks.", report.pending(), labels);
  }
}

void AddFramework(const v1::FrameworkReport& framework, MetricFamilies& out) {
  const Labels labels = {{"framework", framework.id()}};
  out.AddGauge("framework_active", "1 if a framework is active.", framework.active() ? 1 : 0,
               labels);
  out.AddResourceGauges("framework_held", "A framework's offers and tasks.", framework.held(),
                        labels);
  out.AddResourceGauges("framework_pending", "A framework's waiting asks.", framework.pending(),
                        labels);
  const absl::flat_hash_set<absl::string_view> suppressed(framework.suppressed().begin(),
                                                          framework.suppressed().end());
  for (const std::string& role : framework.roles()) {
    out.AddGauge("framework_suppressed", "1 if a framework wants no offers in a role.",
                 suppressed.contains(role) ? 1 : 0, {labels.front(), {"role", role}});
  }
}

}  // namespace

std::string ToPrometheusText(const v1::Metrics& metrics) {
  MetricFamilies out;
  AddActivity(metrics, out);
  AddCluster(metrics.state().cluster(), out);
  for (const auto& role : metrics.state().roles()) AddRole(role, out);
  for (const auto& tenant : metrics.state().tenants()) AddTenant(tenant, out);
  for (const auto& framework : metrics.state().frameworks()) AddFramework(framework, out);
  return std::move(out).Serialize();
}

}  // namespace allot
