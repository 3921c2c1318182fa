#include "allocator/model/runtime_estimator.h"

#include <absl/hash/hash.h>
#include <absl/strings/str_cat.h>

#include <cmath>

namespace allot {
namespace {

// A sample's weight is multiplied by these: for each newer sample, and for each property of its
// profile that differs.
constexpr double kRecencyFactor = 0.7;
constexpr double kMismatchFactor = 0.2;
// The ask's own time limit counts as one more sample.
constexpr double kTimeLimitWeight = 0.05;
// In the harmonic mean a run time counts as at least this many seconds.
constexpr double kMinHarmonicRuntime = 10;

// An ask is overdue after this multiple of the square root of its cost...
constexpr double kOverdueCostFactor = 125;
// ...or after this fraction of the largest backlog so far, if that is sooner.
constexpr double kOverdueBacklogFactor = 0.85;

}  // namespace

Duration SecondsToDuration(double seconds) {
  const std::chrono::duration<double> bounded(
      std::min(seconds, DurationToSeconds(limits::kMaxTime)));
  return std::chrono::ceil<Duration>(bounded);
}

TaskProfile::TaskProfile(Duration limit, const ResourceVector& request, size_t member_count)
    : time_limit(limit), size_hash(member_count) {
  request.ForEach(
      [&](NameIndex name, Amount amount) { size_hash = absl::HashOf(size_hash, name, amount); });
}

Duration RuntimeEstimate::GetDuration() const {
  return runtime > 0 ? SecondsToDuration(runtime) : kNoTimeLimit;
}

RefPtr<RuntimeHistory> RuntimeEstimator::GetHistory(absl::string_view framework,
                                                    absl::string_view user) {
  return histories_.GetOrCreate(user.empty() ? absl::StrCat("f", framework)
                                             : absl::StrCat("u", user));
}

void RuntimeEstimator::Retain(const RefPtr<RuntimeHistory>& history) {
  if (history->empty() || std::exchange(history->is_retained_, true)) return;
  if (retained_.size() < kMaxRetained) retained_.emplace_back();
  RefPtr<RuntimeHistory>& entry = retained_[retained_count_++ % kMaxRetained];
  if (entry) entry->is_retained_ = false;
  entry = history;
}

void RuntimeEstimator::AddSample(RuntimeHistory& history, const TaskProfile& profile,
                                 Duration runtime) {
  if (runtime <= Duration(0)) return;
  auto& samples = history.samples_;
  if (samples.size() == RuntimeHistory::kMaxSamples) samples.erase(samples.begin());
  samples.push_back({profile, static_cast<float>(DurationToSeconds(runtime))});
}

RuntimeEstimate RuntimeEstimator::Estimate(const RuntimeHistory& history,
                                           const TaskProfile& profile, double unit_size) {
  const double time_limit = DurationToSeconds(profile.time_limit);
  double weight_sum = 0;
  double runtime_sum = 0;
  double reciprocal_sum = 0;
  const auto add = [&](double runtime, double weight) {
    weight_sum += weight;
    runtime_sum += weight * runtime;
    reciprocal_sum += weight / std::max(runtime, kMinHarmonicRuntime);
  };
  double recency = 1;
  for (size_t i = history.samples_.size(); i-- > 0; recency *= kRecencyFactor) {
    const RuntimeHistory::Sample& sample = history.samples_[i];
    add(std::min<double>(sample.runtime, time_limit),
        recency * (sample.profile.time_limit == profile.time_limit ? 1 : kMismatchFactor) *
            (sample.profile.size_hash == profile.size_hash ? 1 : kMismatchFactor));
  }
  if (profile.time_limit != kNoTimeLimit) add(time_limit, kTimeLimitWeight);
  if (weight_sum == 0) return {};
  // Slowdown is the wait divided by the run time, so by Smith's rule the best order is by the
  // expected work divided by the expected reciprocal of the run time.
  const double mean = runtime_sum / weight_sum;
  const double harmonic_mean = weight_sum / reciprocal_sum;
  return {.runtime = static_cast<float>(mean),
          .cost = static_cast<float>(mean * harmonic_mean * unit_size),
          .has_history = !history.samples_.empty()};
}

BacklogEntry RuntimeEstimator::AddWaiting(RuntimeHistory& history, const RuntimeEstimate& estimate,
                                          double size, Time submit_time) {
  BacklogEntry entry{.work = static_cast<float>(estimate.runtime * size)};
  history.waiting_work_ += entry.work;
  waiting_work_ += entry.work;
  peak_waiting_work_ = std::max(peak_waiting_work_, waiting_work_);
  if (peak_waiting_work_ == 0) return entry;
  // The user's own backlog delays it, so that a large batch does not become overdue all at once.
  double delay = std::max(kOverdueBacklogFactor * peak_waiting_work_, history.waiting_work_);
  if (estimate.cost > 0) {
    delay = std::min(delay, kOverdueCostFactor * std::sqrt(estimate.cost) + history.waiting_work_);
  }
  entry.overdue_time = submit_time + std::max(SecondsToDuration(delay), kMinAutoHoldAfter);
  return entry;
}

void RuntimeEstimator::RemoveWaiting(RuntimeHistory& history, const BacklogEntry& entry) {
  history.waiting_work_ = std::max(history.waiting_work_ - entry.work, 0.0);
  waiting_work_ = std::max(waiting_work_ - entry.work, 0.0);
}

}  // namespace allot
