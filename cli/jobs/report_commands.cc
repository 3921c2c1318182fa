// history and usage.
#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <allot/json.h>
#include <allot/resource_spec.h>

#include <algorithm>
#include <ctime>
#include <iostream>
#include <set>

#include "base/status.h"
#include "cli/jobs/job_client.h"
#include "jobs/transport.h"
#include "messages/text_table.h"

namespace allot::cli {
namespace {

using Row = std::vector<std::string>;

void PrintRows(TableCells rows, bool is_csv) {
  for (Row& row : rows) {
    if (is_csv) {
      std::ranges::transform(row, row.begin(), FormatCsvText);
      std::cout << absl::StrJoin(row, ",") << '\n';
    } else {
      std::ranges::replace(row, "", "-");
    }
  }
  if (!is_csv) std::cout << FormatAlignedTable(rows);
}

// UTC for CSV, and local time for a terminal.
std::string FormatUnixTime(double seconds, bool is_csv) {
  const auto time = static_cast<std::time_t>(seconds);
  std::tm fields{};
  std::string text(32, '\0');
  if (time == 0 || (is_csv ? gmtime_r : localtime_r)(&time, &fields) == nullptr) return "";
  text.resize(std::strftime(text.data(), text.size(), is_csv ? "%FT%TZ" : "%F %T", &fields));
  return text;
}

std::string FormatInterval(double start, double end) {
  if (start == 0) return "";
  return absl::StrFormat("%.3f", std::max(0.0, (end > 0 ? end : jobs::GetUnixTime()) - start));
}

TableCells ToRows(const jobs::History& history, bool is_csv) {
  TableCells rows = {{"framework", "task", "agent", "size", "submitted", "wait_seconds",
                      "run_seconds", "outcome", "exit_code", "signal", "wait_reason"}};
  if (is_csv) {
    rows[0].insert(rows[0].end(), {"role", "user", "group", "started", "ended", "message"});
  }
  for (const jobs::HistoryEntry& task : history.tasks()) {
    Row& row = rows.emplace_back(
        Row{task.framework(), task.task(), task.agent(), task.size(),
            FormatUnixTime(task.submit_time(), is_csv),
            FormatInterval(task.submit_time(),
                           task.start_time() > 0 ? task.start_time() : task.end_time()),
            FormatInterval(task.start_time(), task.end_time()), task.outcome(),
            task.has_exit_code() ? absl::StrCat(task.exit_code()) : "",
            task.has_signal() ? absl::StrCat(task.signal()) : "", task.wait_reason()});
    if (!is_csv) continue;
    row.insert(row.end(),
               {task.role(), task.user(), task.group(), FormatUnixTime(task.start_time(), is_csv),
                FormatUnixTime(task.end_time(), is_csv), task.message()});
  }
  return rows;
}

TableCells ToRows(const jobs::Usage& usage, const std::string& key) {
  std::set<std::string> resources;
  for (const jobs::Usage::Row& row : usage.rows()) {
    for (const auto& entry : row.resource_hours()) resources.insert(entry.first);
  }
  TableCells rows = {{key, "tasks"}};
  for (const std::string& resource : resources) rows[0].push_back(resource + "_hours");
  for (const jobs::Usage::Row& total : usage.rows()) {
    Row& row = rows.emplace_back(Row{total.name(), absl::StrCat(total.task_count())});
    const auto& hours = total.resource_hours();
    for (const std::string& resource : resources) {
      row.push_back(absl::StrFormat("%.4f", hours.contains(resource) ? hours.at(resource) : 0));
    }
  }
  return rows;
}

absl::StatusOr<double> ParseSince(const ReportFlags& flags) {
  if (flags.since.empty()) return 0;
  const absl::StatusOr<int64_t> milliseconds = ParseMilliseconds(flags.since);
  if (!milliseconds.ok()) return InvalidArgumentError("--since: ", milliseconds.status().message());
  return jobs::GetUnixTime() - static_cast<double>(*milliseconds) / 1000;
}

absl::Status PrintHistory(const HistoryFlags& flags) {
  ALLOT_RETURN_IF_ERROR(CheckUtf8({flags.framework, flags.task}));
  ALLOT_ASSIGN_OR_RETURN(since, ParseSince(flags));
  jobs::Request request;
  jobs::HistoryRequest& query = *request.mutable_history();
  query.set_framework(flags.framework);
  query.set_task(flags.task);
  query.set_since(since);
  query.set_limit(flags.limit);
  ALLOT_ASSIGN_OR_RETURN(response, CallJobService(flags, request));
  if (flags.json) {
    std::cout << ToJson(response.history());
  } else {
    PrintRows(ToRows(response.history(), flags.csv), flags.csv);
  }
  if (std::cmp_equal(response.history().tasks_size(), flags.limit)) {
    std::cerr << "allot: these are the last " << flags.limit << " tasks; --limit shows more\n";
  }
  return absl::OkStatus();
}

absl::Status PrintUsage(const UsageFlags& flags) {
  ALLOT_ASSIGN_OR_RETURN(since, ParseSince(flags));
  jobs::UsageRequest::Key key = jobs::UsageRequest::ROLE;
  jobs::UsageRequest::Key_Parse(absl::AsciiStrToUpper(flags.by), &key);
  jobs::Request request;
  request.mutable_usage()->set_key(key);
  request.mutable_usage()->set_since(since);
  ALLOT_ASSIGN_OR_RETURN(response, CallJobService(flags, request));
  if (flags.json) {
    std::cout << ToJson(response.usage());
  } else {
    PrintRows(ToRows(response.usage(), flags.by), flags.csv);
  }
  return absl::OkStatus();
}

}  // namespace

int Run(const HistoryFlags& flags) {
  const absl::Status status = PrintHistory(flags);
  return status.ok() ? 0 : ReportJobError(status);
}

int Run(const UsageFlags& flags) {
  const absl::Status status = PrintUsage(flags);
  return status.ok() ? 0 : ReportJobError(status);
}

}  // namespace allot::cli
