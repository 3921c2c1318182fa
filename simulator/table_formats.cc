// The trace formats that are tables: sacct's output, Alibaba's openb lists, and allot's own CSV.
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <cmath>

#include "simulator/trace_formats.h"

namespace allot::simulator {
namespace {

const ColumnNames kIdColumn = {"jobid", "jobidraw", "id", "task", "name"};
const ColumnNames kSubmitColumn = {"submit", "submittime"};
const ColumnNames kStartColumn = {"start", "starttime"};
const ColumnNames kEndColumn = {"end", "endtime"};
const ColumnNames kRuntimeColumn = {"runtime", "elapsedraw", "elapsed"};
const ColumnNames kTresColumn = {"alloctres", "reqtres"};

void SetQuantity(Quantities& size, absl::string_view name, std::optional<Amount> amount) {
  if (!amount) return;
  std::erase_if(size, [&](const Quantity& quantity) { return quantity.name == name; });
  size.push_back({std::string(name), *amount});
}

std::optional<uint32_t> ToNodeCount(std::optional<Amount> amount) {
  if (!amount || *amount < kUnit) return std::nullopt;
  return static_cast<uint32_t>(std::min<Amount>(*amount / kUnit, limits::kMaxAskCount));
}

// A number with one of Slurm's binary suffixes, in units of `unit_suffix`.
std::optional<Amount> ParseTresAmount(absl::string_view text, char unit_suffix) {
  constexpr absl::string_view kSuffixes = " KMGTP";
  size_t exponent = text.empty() ? absl::string_view::npos : kSuffixes.find(text.back());
  if (exponent == absl::string_view::npos) {
    exponent = kSuffixes.find(unit_suffix);
  } else {
    text.remove_suffix(1);
  }
  double value = 0;
  if (!absl::SimpleAtod(text, &value)) return std::nullopt;
  value = std::ldexp(value * kUnit, 10 * (static_cast<int>(exponent) -
                                          static_cast<int>(kSuffixes.find(unit_suffix))));
  return value >= 0 && value <= limits::kMaxAmount ? std::optional(std::llround(value))
                                                   : std::nullopt;
}

// "billing=4,cpu=4,gres/gpu=1,mem=16G,node=1".
void ReadTres(TableRow& row, JobShape& shape) {
  for (const absl::string_view item :
       absl::StrSplit(row.GetText(kTresColumn).value_or(""), ',', absl::SkipEmpty())) {
    const std::pair<absl::string_view, absl::string_view> pair = absl::StrSplit(item, '=');
    const auto& [key, text] = pair;
    if (key != "cpu" && key != "mem" && key != "gres/gpu" && key != "node") continue;
    const std::optional<Amount> amount = ParseTresAmount(text, key == "mem" ? 'M' : ' ');
    if (!amount) return row.Reject(kTresColumn, "a list such as cpu=4,mem=16G,gres/gpu=1");
    if (key == "node") {
      shape.node_count = ToNodeCount(amount).value_or(1);
    } else {
      SetQuantity(shape.size, key == "mem" ? "mem" : key == "cpu" ? "cpus" : "gpus", amount);
    }
  }
}

JobShape ReadShape(TableRow& row) {
  JobShape shape;
  if (const std::optional<absl::string_view> text = row.GetText({"resources"})) {
    absl::StatusOr<Quantities> size = ParseQuantities(*text);
    if (!size.ok()) row.Reject({"resources"}, "quantities such as cpus:4;mem:16Gi");
    shape.size = std::move(size).value_or(Quantities());
  }
  SetQuantity(shape.size, "cpus", row.GetAmount({"cpus", "ncpus", "alloccpus", "reqcpus"}));
  SetQuantity(shape.size, "gpus", row.GetAmount({"gpus"}));
  SetQuantity(shape.size, "mem", row.GetAmount({"mem"}));
  shape.node_count = ToNodeCount(row.GetAmount({"nodes", "nnodes", "allocnodes"})).value_or(1);
  ReadTres(row, shape);
  return shape;
}

// sacct's columns are alternative names for those of allot's CSV.
void ReadJobRow(TableRow& row, TraceBuilder& builder) {
  if (absl::StrContains(row.GetText({"jobid", "jobidraw"}).value_or(""), '.'))
    return builder.SkipRecord("a step of a job");
  const absl::string_view state = row.GetText({"state"}).value_or("");
  if (state == "RUNNING" || state == "PENDING" || state == "SUSPENDED")
    return builder.SkipRecord("not ended");
  if (absl::EqualsIgnoreCase(row.fields.front(), "total"))
    return builder.SkipRecord("a row of totals");
  const std::optional<Time> submit_time = row.GetTime(kSubmitColumn);
  if (!submit_time) return builder.SkipRecord("no submit time");
  Job job{.id = std::string(row.GetText(kIdColumn).value_or("")), .submit_time = *submit_time};
  const std::optional<Time> start_time = row.GetTime(kStartColumn);
  const std::optional<Time> end_time = row.GetTime(kEndColumn);
  if (start_time && !end_time && row.HasColumn(kEndColumn)) return builder.SkipRecord("not ended");
  job.runtime = row.GetDuration(kRuntimeColumn)
                    .value_or(start_time && end_time ? *end_time - *start_time : Duration(0));
  if (start_time && end_time && job.runtime > 1000 * (*end_time - *start_time) &&
      *end_time > *start_time) {
    return row.Reject(kEndColumn, "seconds or an ISO 8601 time, not a spreadsheet's day number");
  }
  if (start_time) job.recorded_wait = *start_time - *submit_time;
  job.time_limit = row.GetDuration({"timelimit"});
  if (const std::optional<Amount> minutes = row.GetAmount({"timelimitraw"})) {
    job.time_limit = std::min(60 * Duration(*minutes), limits::kMaxTime);
  }
  // Slurm's priority is an output of its scheduler, so it is not replayed.
  if (const auto priority = row.GetText({"priority"});
      priority && !row.HasColumn({"jobid", "jobidraw"}) &&
      !absl::SimpleAtoi(*priority, &job.priority)) {
    row.Reject({"priority"}, "an integer");
  }
  builder.AddJob(std::move(job), ReadShape(row),
                 {std::string(row.GetText({"user"}).value_or("unknown")),
                  std::string(row.GetText({"account", "role"}).value_or("unknown"))});
}

Quantities ReadOpenbSize(TableRow& row, Amount gpus) {
  return {{"cpus", row.GetAmount({"cpumilli"}).value_or(0) / 1000},
          {"mem", row.GetAmount({"memorymib"}).value_or(0)},
          {"gpus", gpus}};
}

void ReadOpenbNodeRow(TableRow& row, TraceBuilder& builder) {
  TraceAgent agent{std::string(row.GetText({"sn"}).value_or("")),
                   ReadOpenbSize(row, row.GetAmount({"gpu"}).value_or(0))};
  if (const auto model = row.GetText({"model"})) agent.attributes["model"] = std::string(*model);
  builder.AddAgent(std::move(agent));
}

void ReadOpenbPodRow(TableRow& row, TraceBuilder& builder) {
  const std::optional<Time> creation_time = row.GetTime({"creationtime"});
  const std::optional<Time> scheduled_time = row.GetTime({"scheduledtime"});
  const std::optional<Time> deletion_time = row.GetTime({"deletiontime"});
  if (!creation_time || !scheduled_time || !deletion_time)
    return builder.SkipRecord("never scheduled, or no times");
  const Amount gpu_count = row.GetAmount({"numgpu"}).value_or(0) / kUnit;
  const Amount share = std::min(row.GetAmount({"gpumilli"}).value_or(1000 * kUnit) / 1000, kUnit);
  const std::string qos(row.GetText({"qos"}).value_or("unknown"));
  builder.AddJob(
      {.id = std::string(row.GetText(kIdColumn).value_or("")),
       .submit_time = *creation_time,
       .runtime = *deletion_time - *scheduled_time,
       .recorded_wait = *scheduled_time - *creation_time},
      {.size = ReadOpenbSize(row, gpu_count * share),
       .gpu_models = absl::StrSplit(row.GetText({"gpuspec"}).value_or(""), '|', absl::SkipEmpty())},
      {qos, qos});
}

}  // namespace

RowReader FindRowReader(const TableHeader& header) {
  if (header.HasColumn({"cpumilli"}))
    return header.HasColumn({"sn"}) ? ReadOpenbNodeRow : ReadOpenbPodRow;
  const bool has_runtime = header.HasColumn(kRuntimeColumn) ||
                           (header.HasColumn(kStartColumn) && header.HasColumn(kEndColumn));
  return header.HasColumn(kSubmitColumn) && has_runtime ? ReadJobRow : nullptr;
}

}  // namespace allot::simulator
