// Reduces resources to what a role membership's quota bounds allow, for offers, asks and resizes.
#pragma once

#include "allocator/accounting/quota_checker.h"
#include "allocator/accounting/usage_tracker.h"

namespace allot {

class QuotaEnforcer {
 public:
  QuotaEnforcer(const QuotaChecker& quota, UsageTracker& usage) : quota_(quota), usage_(usage) {}

  // The part of `pool` that is within quota, and at most `requested` if that is given. `pool` is on
  // `agent`, and the membership's role may use all of it.
  Resources ClampToQuota(RoleMembership& membership, Agent& agent, const Resources& pool,
                         QuotaMode mode = {}, const ResourceVector* requested = nullptr) const;
  // Exactly `requested`, from the part of `pool` that the membership's asks may use. Empty if
  // `pool` or the quota is insufficient.
  Resources SelectWithinQuota(RoleMembership& membership, Agent& agent, const Resources& pool,
                              const ResourceVector& requested, QuotaMode mode = {}) const;

 private:
  const QuotaChecker& quota_;
  UsageTracker& usage_;
};

// The deepest reservation role first, and then by text.
absl::InlinedVector<Resource, 4> SortByConsumptionOrder(const Resources& pool);
// Up to `requested` of the scalars in `pool`, in consumption order and ignoring quota.
Resources SelectResources(const Resources& pool, ResourceVector requested);

}  // namespace allot
