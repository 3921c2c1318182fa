#include "simulator/results.h"

#include <absl/strings/str_cat.h>
#include <allot/translate.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace allot::simulator {
namespace {

class WaitAccumulator {
 public:
  void Add(Duration wait, Duration runtime) {
    constexpr double kMinRuntimeSeconds = 10;
    seconds_.push_back(ToSeconds(wait));
    slowdown_sum_ +=
        std::max(1.0, ToSeconds(wait + runtime) / std::max(ToSeconds(runtime), kMinRuntimeSeconds));
  }

  WaitStatistics Summarize() {
    if (seconds_.empty()) return {};
    std::ranges::sort(seconds_);
    const auto count = static_cast<double>(seconds_.size());
    const auto get_quantile = [&](double fraction) {
      return seconds_[static_cast<size_t>(std::ceil(fraction * count)) - 1];
    };
    WaitStatistics statistics{.job_count = seconds_.size(),
                              .mean_bounded_slowdown = slowdown_sum_ / count,
                              .median_seconds = get_quantile(0.5),
                              .p99_seconds = get_quantile(0.99),
                              .max_seconds = seconds_.back()};
    const auto& bounds = WaitStatistics::kBucketSeconds;
    for (const double seconds : seconds_) {
      statistics.mean_seconds += seconds / count;
      ++statistics
            .histogram[std::ranges::lower_bound(bounds, static_cast<int64_t>(std::ceil(seconds))) -
                       bounds.begin()];
    }
    return statistics;
  }

 private:
  std::vector<double> seconds_;
  double slowdown_sum_ = 0;
};

// The smallest power of four that is at least `amount`; or 0.
uint64_t ComputeSizeClass(Amount amount) {
  uint64_t bound = amount > 0 ? 1 : 0;
  while (static_cast<Amount>(bound) * kUnit < amount) bound *= 4;
  return bound;
}

}  // namespace

Amount GetAmount(const Quantities& quantities, absl::string_view name) {
  const auto found = std::ranges::find(quantities, name, &Quantity::name);
  return found == quantities.end() ? 0 : found->amount;
}

WaitSummary SummarizeWaits(const Trace& trace, const std::vector<std::optional<Duration>>& waits,
                           const std::vector<std::string>& roles, const std::string& resource) {
  WaitAccumulator overall;
  absl::btree_map<absl::string_view, WaitAccumulator> by_role;
  absl::btree_map<uint64_t, WaitAccumulator> by_size;
  for (size_t index = 0; index < waits.size(); ++index) {
    if (!waits[index]) continue;
    const Job& job = trace.jobs[index];
    overall.Add(*waits[index], job.runtime);
    by_role[roles[job.owner_index]].Add(*waits[index], job.runtime);
    by_size[ComputeSizeClass(GetAmount(trace.shapes[job.shape_index].size, resource))].Add(
        *waits[index], job.runtime);
  }
  WaitSummary summary{overall.Summarize()};
  for (auto& [role, accumulator] : by_role)
    summary.by_role.emplace_back(role, accumulator.Summarize());
  for (auto& [bound, accumulator] : by_size) {
    summary.by_size.emplace_back(
        bound == 0 ? absl::StrCat("no ", resource) : absl::StrCat("up to ", bound, " ", resource),
        accumulator.Summarize());
  }
  return summary;
}

}  // namespace allot::simulator
