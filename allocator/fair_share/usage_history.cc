#include "allocator/fair_share/usage_history.h"

#include <cmath>

#include "base/intern_key.h"

namespace allot {

double UsageHistory::ComputeDecay(Duration age) const {
  return std::exp2(-std::chrono::duration<double>(age) / half_life_);
}

double UsageHistory::GetAverage(NameIndex name, Time time) const {
  const double decay = ComputeDecay(time - update_time_);
  const double old_average = name < averages_.size() ? averages_[name] : 0;
  return decay * old_average + (1 - decay) * static_cast<double>(allocated_[name]);
}

void UsageHistory::UpdateAverages(NameIndex name_count, Time now) {
  if (averages_.size() < name_count) averages_.resize(name_count);
  if (now == update_time_) return;
  for (NameIndex name = 0; name < averages_.size(); ++name) averages_[name] = GetAverage(name, now);
  update_time_ = now;
}

void UsageHistory::AddAllocated(const ResourceVector& amounts, int sign, Time now) {
  UpdateAverages(amounts.size(), now);
  allocated_.Add(amounts, sign);
}

void UsageHistory::AddPastUsage(const ResourceVector& amounts, Duration runtime, Duration age,
                                Time now) {
  UpdateAverages(amounts.size(), now);
  const double weight = ComputeDecay(age) - ComputeDecay(age + runtime);
  amounts.ForEach([&](NameIndex name, Amount amount) {
    averages_[name] += weight * static_cast<double>(amount);
  });
}

bool UsageHistory::HasDecayed(Time now) const {
  constexpr int kHalfLivesToKeep = 16;
  return allocated_.IsZero() &&
         (averages_.empty() || now - update_time_ > kHalfLivesToKeep * half_life_);
}

std::shared_ptr<UsageHistory> UsageHistoryTable::GetOrCreate(
    absl::string_view role, std::optional<absl::string_view> framework) {
  std::string key;
  AppendToKey(key, role);
  if (framework) AppendToKey(key, *framework);
  std::shared_ptr<UsageHistory>& history = histories_[key];
  if (!history) history = std::make_shared<UsageHistory>(half_life_);
  return history;
}

void UsageHistoryTable::RemoveDecayed(Time now) {
  absl::erase_if(histories_, [&](const auto& entry) {
    return entry.second.use_count() == 1 && entry.second->HasDecayed(now);
  });
}

}  // namespace allot
