// The bounds on what a role membership may be granted: role limits, headroom for guarantees, and
// user and group limits.
#pragma once

#include <absl/functional/function_ref.h>

#include "allocator/accounting/quota_tree.h"
#include "allocator/model/framework_table.h"

namespace allot {

struct QuotaBound {
  enum class Type : uint8_t { kLimit, kHeadroom, kTenant };

  Type type = Type::kLimit;
  const Role* role = nullptr;  // the role with the limit, or the one that owns the capacity
  const Tenant* tenant = nullptr;
  NameIndex name = 0;
  Amount allowed = 0;
  // Not set for kHeadroom.
  Amount limit = 0;
  Amount used = 0;
  Amount nominated = 0;  // the part of `used` that is only nominated

  // What the limit leaves if nominations are ignored.
  Amount GetActualRemaining() const { return SaturatingSubtract(limit, used - nominated); }
};

// The tightest bound on each name.
class RemainingQuota {
 public:
  Amount operator[](NameIndex name) const { return kUnlimited - complement_[name]; }
  void AddBound(NameIndex name, Amount allowed) {
    complement_.At(name) = std::max(complement_[name], kUnlimited - allowed);
  }
  // Does nothing if `name` has no bound.
  void Subtract(NameIndex name, Amount amount) {
    if (complement_[name] > 0) complement_.At(name) += amount;
  }

 private:
  ResourceVector complement_;  // kUnlimited minus the bound, so that zero means unbounded
};

class QuotaChecker {
 public:
  explicit QuotaChecker(FrameworkTable& frameworks);

  // False only if ForEachBound() would find none, for any owner, or if `mode` ignores quota.
  static bool HasQuotaBounds(const RoleMembership& membership, QuotaMode mode = {}) {
    if (mode.is_unbounded || mode.on_empty_cluster) return !mode.is_unbounded;
    for (const Role* role = membership.role; role != nullptr; role = role->parent()) {
      if (!role->limits.empty() ||
          (role->guaranteed_role_count > 0 && !role->current_usage.strict.of_children.IsZero()) ||
          (!role->tenant_limits.empty() && !membership.tenant_usages.empty())) {
        return true;
      }
    }
    return false;
  }

  // Visits the bounds on resources reserved for `owner`, which is the membership's role or an
  // ancestor. The root owns unreserved resources.
  void ForEachBound(const RoleMembership& membership, const RolePath& owner, QuotaMode mode,
                    absl::FunctionRef<void(const QuotaBound&)> visit) const;
  // An upper bound for a grant on any agent, volumes aside. Exact if the role has no reservations.
  RemainingQuota GetMaxAllocatable(const RoleMembership& membership, QuotaMode mode) const;
  bool FitsQuota(const RoleMembership& membership, const ResourceVector& requested,
                 QuotaMode mode) const;
  // Whether `resources` are within all limits, ignoring nominations and headroom.
  bool FitsLimits(const RoleMembership& membership, const Resources& resources) const;

 private:
  void VisitTenantBounds(const Role& role, const TenantUsage& usage, QuotaMode mode,
                         absl::FunctionRef<void(const QuotaBound&)> visit) const;

  const RefPtr<Tenant> any_user_;
  const RefPtr<Tenant> any_group_;
};

// The amounts that `role` can be granted such that the unmet guarantees of the children of
// `ancestor` fall by the same amounts.
ResourceVector ComputeEntitlement(const Role& role, const Role& ancestor);

// Whether granting `granted` to `role` can raise the bounds of other grants. Most lower them.
bool MayRaiseQuotaBounds(const Role& role, const Resources& granted);

// Whether `bound` would be higher without `allocation`.
bool CountsAgainstBound(const Allocation& allocation, const QuotaBound& bound);

}  // namespace allot
