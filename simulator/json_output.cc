#include <absl/strings/str_replace.h>
#include <allot/translate.h>

#include <boost/json.hpp>

#include "simulator/output.h"
#include "simulator/report_files.h"

namespace allot::simulator {
namespace {

namespace json = boost::json;

json::object ToJsonObject(const WaitStatistics& waits) {
  return {{"mean_bounded_slowdown", waits.mean_bounded_slowdown},
          {"jobs", waits.job_count},
          {"mean_wait_seconds", waits.mean_seconds},
          {"median_wait_seconds", waits.median_seconds},
          {"p99_wait_seconds", waits.p99_seconds},
          {"max_wait_seconds", waits.max_seconds}};
}

void AddWaits(const WaitSummary& waits, json::object& object) {
  object["overall"] = ToJsonObject(waits.overall);
  object["wait_histogram"] = json::value_from(waits.overall.histogram);
  for (const auto& [key, groups] :
       {std::pair("by_role", &waits.by_role), std::pair("by_size", &waits.by_size)}) {
    json::array& array = object[key].emplace_array();
    for (const auto& [name, statistics] : *groups)
      array.emplace_back(ToJsonObject(statistics)).as_object()["name"] = name;
  }
}

json::object ToJsonObject(const SimulationResult& result, const WaitSummary& waits,
                          bool with_samples) {
  json::object object{{"name", result.name}};
  AddWaits(waits, object);
  object.insert({{"never_started", result.jobs.size() - waits.overall.job_count},
                 {"resource", result.main_resource},
                 {"utilization", result.utilization},
                 {"fragmentation", result.fragmentation},
                 {"evictions", result.eviction_count},
                 {"lost_hours", result.lost_hours}});
  json::array& roles = object["guarantees"].emplace_array();
  for (const RoleUsage& role : result.guaranteed_roles) {
    json::object entry{{"role", role.role},
                       {"resource", role.resource},
                       {"guarantee", role.guarantee},
                       {"seconds_below_guarantee", ToSeconds(role.time_below_guarantee)}};
    if (with_samples) entry["allocated"] = json::value_from(role.allocated);
    roles.push_back(std::move(entry));
  }
  if (!with_samples) return object;
  json::array& samples = object["samples"].emplace_array();
  for (const Sample& sample : result.samples) {
    samples.push_back({{"seconds", ToSeconds(sample.time)},
                       {"utilization", sample.utilization},
                       {"waiting", sample.waiting_count}});
  }
  return object;
}

}  // namespace

std::string FormatJson(const Comparison& comparison, bool with_samples) {
  json::object root{{"jobs", comparison.trace.jobs.size()},
                    {"wait_histogram_seconds", json::value_from(WaitStatistics::kBucketSeconds)}};
  json::array& configs = root["configs"].emplace_array();
  for (size_t index = 0; index < comparison.results.size(); ++index) {
    configs.push_back(
        ToJsonObject(comparison.results[index], comparison.waits[index], with_samples));
  }
  if (comparison.recorded_waits)
    AddWaits(*comparison.recorded_waits, root["recorded"].emplace_object());
  json::object& skipped = root["skipped"].emplace_object();
  for (const auto& [reason, count] : comparison.trace.skipped_counts) skipped[reason] = count;
  return json::serialize(root);
}

std::string FormatReport(const Comparison& comparison) {
  // With "<" escaped, no name can end the script element that holds the data.
  const std::string data = absl::StrReplaceAll(FormatJson(comparison, true), {{"<", "\\u003c"}});
  return absl::StrReplaceAll(
      kReportHtml,
      {{"/*CHART_LIBRARY*/", kChartLibrary}, {"/*SCRIPT*/", kReportScript}, {"/*DATA*/", data}});
}

}  // namespace allot::simulator
