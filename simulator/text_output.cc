#include <absl/functional/function_ref.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <allot/translate.h>

#include "messages/text_table.h"
#include "simulator/output.h"

namespace allot::simulator {
namespace {

constexpr size_t kMaxRolesInTable = 20;

std::string FormatWait(double seconds) {
  if (seconds < 120) return absl::StrFormat("%.0f s", seconds);
  if (seconds < 7200) return absl::StrFormat("%.0f min", seconds / 60);
  return seconds < 172800 ? absl::StrFormat("%.1f h", seconds / 3600)
                          : absl::StrFormat("%.1f d", seconds / 86400);
}

std::string FormatPercent(double fraction) { return absl::StrFormat("%.1f%%", 100 * fraction); }

// A column for each config, and one for the recorded waits.
class ComparisonTable {
 public:
  explicit ComparisonTable(const Comparison& comparison) : comparison_(comparison) {
    for (const WaitSummary& waits : comparison.waits) columns_.push_back(&waits);
    if (comparison.recorded_waits) columns_.push_back(&*comparison.recorded_waits);
  }

  std::string Format() && {
    AddResultRow("", [](const SimulationResult& result) { return result.name; });
    if (comparison_.recorded_waits) rows_.back().emplace_back("recorded");
    AddOverallRows();
    AddBreakdown("mean / p99 wait by size", &WaitSummary::by_size, SIZE_MAX);
    AddBreakdown("mean / p99 wait by role", &WaitSummary::by_role, kMaxRolesInTable);
    AddGuaranteeRows();
    return FormatAlignedTable(rows_, 1);
  }

 private:
  using Groups = std::vector<std::pair<std::string, WaitStatistics>>;

  void AddWaitRow(const std::string& label,
                  absl::FunctionRef<std::string(const WaitSummary&)> format) {
    auto& row = rows_.emplace_back(1, label);
    for (const WaitSummary* waits : columns_) row.push_back(format(*waits));
  }
  void AddResultRow(const std::string& label,
                    absl::FunctionRef<std::string(const SimulationResult&)> format) {
    auto& row = rows_.emplace_back(1, label);
    for (const SimulationResult& result : comparison_.results) row.push_back(format(result));
  }

  void AddOverallRows() {
    AddWaitRow("jobs",
               [](const WaitSummary& waits) { return absl::StrCat(waits.overall.job_count); });
    AddResultRow("never started", [](const SimulationResult& result) {
      return absl::StrCat(
          std::ranges::count(result.jobs, std::optional<Time>(), &JobResult::start_time));
    });
    AddWaitRow("bounded slowdown", [](const WaitSummary& waits) {
      return absl::StrFormat("%.2f", waits.overall.mean_bounded_slowdown);
    });
    for (const auto& [label, field] : {std::pair("mean wait", &WaitStatistics::mean_seconds),
                                       std::pair("median wait", &WaitStatistics::median_seconds),
                                       std::pair("p99 wait", &WaitStatistics::p99_seconds),
                                       std::pair("longest wait", &WaitStatistics::max_seconds)}) {
      AddWaitRow(label, [field = field](const WaitSummary& waits) {
        return FormatWait(waits.overall.*field);
      });
    }
    const std::string& resource = comparison_.results.front().main_resource;
    AddResultRow("utilization of " + resource,
                 [](const SimulationResult& result) { return FormatPercent(result.utilization); });
    AddResultRow("fragmentation", [](const SimulationResult& result) {
      return FormatPercent(result.fragmentation);
    });
    AddResultRow("evictions", [](const SimulationResult& result) {
      return absl::StrCat(result.eviction_count);
    });
    AddResultRow("lost " + resource + "-hours", [](const SimulationResult& result) {
      return absl::StrFormat("%.1f", result.lost_hours);
    });
  }

  // Shows the `max_rows` groups with the most jobs.
  void AddBreakdown(const std::string& title, Groups WaitSummary::* field, size_t max_rows) {
    Groups groups = (*std::ranges::max_element(columns_, {}, [&](const WaitSummary* waits) {
                      return (waits->*field).size();
                    }))->*field;
    const size_t group_count = groups.size();
    if (group_count > max_rows) {
      std::ranges::stable_sort(groups, std::greater(),
                               [](const auto& group) { return group.second.job_count; });
      groups.resize(max_rows);
    }
    rows_.insert(rows_.end(), {{}, {title}});
    for (const auto& group : groups) {
      AddWaitRow("  " + group.first, [&](const WaitSummary& waits) -> std::string {
        const auto found = std::ranges::find(waits.*field, group.first, &Groups::value_type::first);
        if (found == (waits.*field).end()) return "-";
        return absl::StrCat(FormatWait(found->second.mean_seconds), " / ",
                            FormatWait(found->second.p99_seconds));
      });
    }
    if (group_count > max_rows)
      rows_.push_back({absl::StrCat("  ", group_count - max_rows, " more in --json")});
  }

  void AddGuaranteeRows() {
    absl::btree_map<std::string, std::vector<std::string>> cells;
    for (size_t column = 0; column < comparison_.results.size(); ++column) {
      for (const RoleUsage& role : comparison_.results[column].guaranteed_roles) {
        cells.try_emplace(role.role, comparison_.results.size(), "-").first->second[column] =
            FormatWait(ToSeconds(role.time_below_guarantee));
      }
    }
    if (!cells.empty()) rows_.insert(rows_.end(), {{}, {"time below guarantee"}});
    for (auto& [role, row] : cells) {
      row.insert(row.begin(), "  " + role);
      rows_.push_back(std::move(row));
    }
  }

  const Comparison& comparison_;
  std::vector<const WaitSummary*> columns_;
  TableCells rows_;
};

}  // namespace

std::string FormatTable(const Comparison& comparison) {
  std::string text = ComparisonTable(comparison).Format();
  if (!comparison.trace.skipped_counts.empty()) text += "\n";
  for (const auto& [reason, count] : comparison.trace.skipped_counts)
    absl::StrAppend(&text, "skipped ", count, ": ", reason, "\n");
  return text;
}

void WriteJobsCsv(const Comparison& comparison, std::ostream& stream) {
  const Trace& trace = comparison.trace;
  const auto format_time = [](Duration duration) { return FormatAmount(duration.count()); };
  stream << "config,id,role,resources,submit,start,wait,runtime,evictions\n";
  for (const SimulationResult& result : comparison.results) {
    for (size_t index = 0; index < trace.jobs.size(); ++index) {
      const Job& job = trace.jobs[index];
      const auto& [start_time, eviction_count] = result.jobs[index];
      stream << FormatCsvText(result.name) << ',' << FormatCsvText(job.id) << ','
             << FormatCsvText(comparison.roles[job.owner_index]) << ','
             << FormatCsvText(FormatQuantities(trace.shapes[job.shape_index].size)) << ','
             << format_time(job.submit_time) << ',' << (start_time ? format_time(*start_time) : "")
             << ',' << (start_time ? format_time(*start_time - job.submit_time) : "") << ','
             << format_time(job.runtime) << ',' << eviction_count << '\n';
    }
  }
}

}  // namespace allot::simulator
