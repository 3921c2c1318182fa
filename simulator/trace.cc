#include "simulator/trace.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/intern_key.h"
#include "base/status.h"

namespace allot::simulator {

void TraceBuilder::AddJob(Job job, JobShape shape, const JobOwner& owner) {
  std::erase_if(shape.size, [](const Quantity& quantity) { return quantity.amount <= 0; });
  if (job.runtime <= Duration(0)) return SkipRecord("no run time");
  if (shape.size.empty()) return SkipRecord("no size");
  if (job.time_limit <= Duration(0)) job.time_limit.reset();
  if (job.recorded_wait < Duration(0)) job.recorded_wait.reset();
  job.runtime = std::min(job.runtime, job.time_limit.value_or(job.runtime));

  std::ranges::sort(shape.size, {}, &Quantity::name);
  std::string key;
  AppendToKey(key, shape.node_count, shape.size.size());
  for (const auto& [name, amount] : shape.size) AppendToKey(key, name, amount);
  for (const std::string& model : shape.gpu_models) AppendToKey(key, model);
  job.shape_index = shape_indexes_.try_emplace(key, trace_.shapes.size()).first->second;
  if (job.shape_index == trace_.shapes.size()) trace_.shapes.push_back(std::move(shape));
  job.owner_index =
      owner_indexes_.try_emplace({owner.user, owner.account}, trace_.owners.size()).first->second;
  if (job.owner_index == trace_.owners.size()) trace_.owners.push_back(owner);
  trace_.jobs.push_back(std::move(job));
}

Quantities TraceBuilder::ComputePeakUsage() const {
  std::vector<std::tuple<Time, int, uint32_t>> changes;  // (time, sign, shape index)
  for (const Job& job : trace_.jobs) {
    if (!job.recorded_wait) continue;
    const Time start_time = job.submit_time + *job.recorded_wait;
    changes.emplace_back(start_time, 1, job.shape_index);
    changes.emplace_back(start_time + job.runtime, -1, job.shape_index);
  }
  std::ranges::sort(changes);
  absl::btree_map<absl::string_view, std::pair<Amount, Amount>> usage;  // (current, peak)
  for (const auto& [time, sign, shape_index] : changes) {
    for (const auto& [name, amount] : trace_.shapes[shape_index].size) {
      auto& [current, peak] = usage[name];
      current = std::clamp<Amount>(current + sign * amount, 0, limits::kMaxAmount);
      peak = std::max(peak, current);
    }
  }
  Quantities peak_usage;
  for (const auto& [name, amounts] : usage)
    peak_usage.push_back({std::string(name), amounts.second});
  return peak_usage;
}

absl::StatusOr<Trace> TraceBuilder::Build() && {
  if (trace_.jobs.empty()) {
    return InvalidArgumentError(
        "the trace has no usable job", trace_.skipped_counts.empty() ? "" : "; skipped: ",
        absl::StrJoin(trace_.skipped_counts, ", ", absl::PairFormatter(": ")));
  }
  std::ranges::stable_sort(trace_.jobs, {}, &Job::submit_time);
  const Time origin = trace_.jobs.front().submit_time;
  for (Job& job : trace_.jobs) job.submit_time -= origin;
  if (trace_.agents.empty()) {
    if (pool_size_.empty()) pool_size_ = ComputePeakUsage();
    if (!pool_size_.empty()) AddAgent({"pool", pool_size_});
  }
  return std::move(trace_);
}

}  // namespace allot::simulator
