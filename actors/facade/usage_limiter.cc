#include "actors/facade/usage_limiter.h"

#include <allot/catalog.h>

#include <array>

#include "base/status.h"

namespace allot::facade {
namespace {

struct UsageField {
  int64_t MasterUsage::* counter;
  const char* unit;
};

constexpr std::array<UsageField, 5> kUsageFields = {{
    {&MasterUsage::frameworks, "frameworks"},
    {&MasterUsage::roles, "role subscriptions"},
    {&MasterUsage::asks, "waiting asks"},
    {&MasterUsage::tasks, "tasks and waiting asks"},
    {&MasterUsage::bytes, "bytes of frameworks, tasks and asks"},
}};

absl::Status CheckUsage(const MasterUsage& charged, const MasterUsage& reserved,
                        const MasterUsage& delta, const MasterUsage& limit,
                        const std::string* user) {
  for (const auto& [counter, unit] : kUsageFields) {
    const int64_t used = charged.*counter + reserved.*counter;
    if (delta.*counter <= 0 || used + delta.*counter <= limit.*counter) continue;
    return OutOfRangeError(user == nullptr ? "the master" : "the user " + Quoted(*user), " has ",
                           used, " ", unit, ", and ", delta.*counter,
                           " more would exceed the limit of ", limit.*counter);
  }
  return absl::OkStatus();
}

}  // namespace

void AddUsage(const MasterUsage& delta, MasterUsage& sum, int64_t factor) {
  for (const UsageField& field : kUsageFields) sum.*field.counter += factor * delta.*field.counter;
}

absl::Status UsageLimiter::Reserve(const std::string* user, const MasterUsage& delta) {
  ALLOT_RETURN_IF_ERROR(CheckUsage(total_, reserved_total_, delta, options_.max_total, nullptr));
  if (user != nullptr) {
    const auto charged = by_user_.find(*user);
    MasterUsage& reserved = reserved_by_user_[*user];
    ALLOT_RETURN_IF_ERROR(CheckUsage(charged == by_user_.end() ? MasterUsage() : charged->second,
                                     reserved, delta, options_.max_per_user, user));
    AddUsage(delta, reserved);
  }
  AddUsage(delta, reserved_total_);
  return absl::OkStatus();
}

void UsageLimiter::ClearReservations() {
  reserved_total_ = {};
  reserved_by_user_.clear();
}

void UsageLimiter::ReleaseUser(const std::string& user) {
  if (by_user_.at(user).frameworks == 0) by_user_.erase(user);
}

void UsageLimiter::UpdateUsage(MasterUsage& user_usage, const MasterUsage& delta, int64_t factor) {
  AddUsage(delta, user_usage, factor);
  AddUsage(delta, total_, factor);
}

}  // namespace allot::facade
