// Exponentially weighted moving averages of allocated amounts, for `usage_half_life`.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <allot/time.h>

#include <memory>
#include <vector>

#include "allocator/resources/resource_vector.h"

namespace allot {

class UsageHistory {
 public:
  explicit UsageHistory(Duration half_life) : half_life_(half_life) {}

  // The average of `name` at `time`, if the allocated amounts stay as they are until then.
  double GetAverage(NameIndex name, Time time) const;
  // Adds `amounts` to the allocated ones from `now` on. `sign` is 1 or -1.
  void AddAllocated(const ResourceVector& amounts, int sign, Time now);
  // Adds `amounts` that were allocated for `runtime`, until `age` before `now`.
  void AddPastUsage(const ResourceVector& amounts, Duration runtime, Duration age, Time now);
  // Whether nothing has been allocated for so long that the averages are negligible.
  bool HasDecayed(Time now) const;

 private:
  // The weight of the present, relative to that of the moment `age` ago.
  double ComputeDecay(Duration age) const;
  void UpdateAverages(NameIndex name_count, Time now);

  const Duration half_life_;
  ResourceVector allocated_;
  std::vector<double> averages_;  // by NameIndex, as of update_time_
  Time update_time_{0};
};

// Keeps a history after its node is deleted, so that leaving a role does not reset its usage.
class UsageHistoryTable {
 public:
  explicit UsageHistoryTable(Duration half_life) : half_life_(half_life) {}

  Duration half_life() const { return half_life_; }
  // The history of a role's subtree; of its own memberships, if `framework` is empty; or of one
  // role membership.
  std::shared_ptr<UsageHistory> GetOrCreate(absl::string_view role,
                                            std::optional<absl::string_view> framework);
  void RemoveDecayed(Time now);

 private:
  const Duration half_life_;
  absl::flat_hash_map<std::string, std::shared_ptr<UsageHistory>> histories_;
};

}  // namespace allot
