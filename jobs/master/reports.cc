#include "jobs/master/reports.h"

#include <absl/container/flat_hash_map.h>
#include <allot/resource_spec.h>
#include <allot/translate.h>

#include <algorithm>
#include <map>

#include "jobs/transport.h"

namespace allot::jobs {

History QueryHistory(const HistoryRequest& request, Database& database,
                     std::vector<HistoryEntry> unfinished) {
  std::ranges::stable_sort(unfinished, {}, [](const HistoryEntry& entry) {
    return std::tuple(entry.start_time() == 0, entry.submit_time(), entry.task().size());
  });
  std::vector<HistoryEntry> entries = database.ReadHistory(request);
  const std::string& framework = request.framework();
  for (HistoryEntry& entry : unfinished) {
    if ((request.task().empty() || request.task() == entry.task()) &&
        (framework.empty() || framework == entry.framework() ||
         (framework == "jobs" && entry.framework().starts_with("jobs:")))) {
      entries.push_back(std::move(entry));
    }
  }
  History history;
  for (size_t i = entries.size() - std::min<size_t>(entries.size(), request.limit());
       i < entries.size(); ++i) {
    *history.add_tasks() = std::move(entries[i]);
  }
  return history;
}

Usage QueryUsage(const UsageRequest& request, Database& database,
                 const std::vector<HistoryEntry>& unfinished) {
  struct Total {
    uint32_t task_count = 0;
    double seconds = 0;
  };
  absl::flat_hash_map<std::string, Total> totals;  // by "NAME\nSIZE"
  std::string key;
  const auto add_task = [&](std::string_view name, std::string_view size, double seconds) {
    Total& total = totals[key.assign(name).append(1, '\n').append(size)];
    ++total.task_count;
    total.seconds += std::max(seconds, 0.0);
  };
  database.VisitUsage(request, add_task);
  for (const HistoryEntry& entry : unfinished) {
    if (entry.start_time() == 0) continue;
    add_task(request.key() == UsageRequest::USER    ? entry.user()
             : request.key() == UsageRequest::GROUP ? entry.group()
                                                    : entry.role(),
             entry.size(), GetUnixTime() - std::max(entry.start_time(), request.since()));
  }
  std::map<std::string, Usage::Row> rows;
  for (const auto& [name_and_size, total] : totals) {
    const size_t separator = name_and_size.rfind('\n');
    const std::string name = name_and_size.substr(0, separator);
    Usage::Row& row = rows[name];
    row.set_name(name);
    row.set_task_count(row.task_count() + total.task_count);
    const auto size = QuantitiesFromText(name_and_size.substr(separator + 1));
    for (const v1::Quantity& quantity : size.value_or(QuantityMessages())) {
      (*row.mutable_resource_hours())[quantity.name()] +=
          static_cast<double>(quantity.thousandths()) / 1000 * total.seconds / 3600;
    }
  }
  Usage usage;
  for (auto& [name, row] : rows) *usage.add_rows() = std::move(row);
  return usage;
}

}  // namespace allot::jobs
