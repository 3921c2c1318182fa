// Bounds the memory that schedulers can make a master use, for each user and in total.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#include <absl/status/status.h>
#include <allot/master_options.h>

#include <string>

namespace allot::facade {

void AddUsage(const MasterUsage& delta, MasterUsage& sum, int64_t factor = 1);

// An event reserves its usage when it enters a batch, and is charged when it has been applied.
class UsageLimiter {
 public:
  explicit UsageLimiter(const MasterOptions& options) : options_(options) {}

  // kOutOfRange if a positive field of `delta` would exceed a limit. `user` is null for an
  // operator, to whom only the total limits apply.
  absl::Status Reserve(const std::string* user, const MasterUsage& delta);
  // Call it once the batch has been processed.
  void ClearReservations();

  // The counters of `user`. They stay valid until ReleaseUser() finds them without a framework.
  MasterUsage& GetOrCreateUser(const std::string& user) { return by_user_[user]; }
  void ReleaseUser(const std::string& user);
  void UpdateUsage(MasterUsage& user_usage, const MasterUsage& delta, int64_t factor = 1);

 private:
  const MasterOptions& options_;
  MasterUsage total_;
  MasterUsage reserved_total_;
  absl::node_hash_map<std::string, MasterUsage> by_user_;
  absl::flat_hash_map<std::string, MasterUsage> reserved_by_user_;
};

}  // namespace allot::facade
