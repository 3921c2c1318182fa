#pragma once

#include "allocator/accounting/accounting.h"
#include "allocator/events/validation.h"

namespace allot {

// Implements the methods of Allocator that set weights, quota and limits.
class QuotaEvents {
 public:
  QuotaEvents(ClusterState& state, Accounting& accounting, Stores& stores)
      : state_(state), accounting_(accounting), stores_(stores) {}

  absl::Status SetWeight(absl::string_view role_name, double weight);
  absl::Status SetQuota(absl::string_view role_name, const Quota& quota);
  absl::Status SetTenantLimit(absl::string_view role_name, const TenantId& tenant_id,
                              const Quantities& quantities);

 private:
  absl::StatusOr<SparseResourceVector> InternQuota(const Quantities& quantities, Zeros zeros);
  absl::Status CheckGuarantees(const RolePath& path, const SparseResourceVector& guarantees,
                               const SparseResourceVector& limits) const;
  void RescindTenantOffers(const Role& subtree, const Tenant& tenant);
  // Call it last. It may delete `role`.
  void FinishUpdate(Role& role);

  ClusterState& state_;
  Accounting& accounting_;
  Stores& stores_;
};

}  // namespace allot
