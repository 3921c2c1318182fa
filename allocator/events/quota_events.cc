#include "allocator/events/quota_events.h"

#include <cmath>

namespace allot {

absl::StatusOr<SparseResourceVector> QuotaEvents::InternQuota(const Quantities& quantities,
                                                              Zeros zeros) {
  ALLOT_ASSIGN_OR_RETURN(amounts,
                         InternAmounts(quantities, limits::kMaxSum, zeros, state_.catalog));
  for (const NamedAmount& item : amounts) {
    if (const ResourceName* intended = state_.FindIntendedName(*item.name)) {
      return FailedPreconditionError("no agent has a resource ", Quoted(item.name->key()),
                                     "; did you mean ", Quoted(intended->key()), "?");
    }
  }
  return std::move(amounts);
}

absl::Status QuotaEvents::CheckGuarantees(const RolePath& path,
                                          const SparseResourceVector& guarantees,
                                          const SparseResourceVector& limits) const {
  for (const NamedAmount& guarantee : guarantees) {
    const NamedAmount* limit = FindAmount(limits, guarantee.index());
    if (limit != nullptr && guarantee.amount > limit->amount) {
      return InvalidArgumentError("the guarantee of ", Quoted(guarantee.name->key()),
                                  " is above its limit");
    }
  }
  ResourceVector growth;
  growth.Add(guarantees);
  if (const Role* role = state_.roles.Find(path)) growth.Add(role->guarantees, -1);
  return CheckSum("all guarantees", accounting_.quota_tree.all_guarantees(), growth,
                  state_.catalog);
}

void QuotaEvents::FinishUpdate(Role& role) {
  state_.report_delta.MarkReportDirty(role);
  state_.dirty.Record(ClusterChange::kPolicy);
  stores_.pending.UnblockByRole(&role);
  state_.roles.Prune(role);
}

absl::Status QuotaEvents::SetWeight(absl::string_view role_name, double weight) {
  ALLOT_ASSIGN_OR_RETURN(path, state_.catalog.InternRole(role_name));
  if (!std::isfinite(weight) || weight <= 0) {
    return InvalidArgumentError("a weight must be positive and finite");
  }
  Role& role = state_.roles.GetOrCreate(path);
  state_.sorter.SetWeight(role, weight);
  FinishUpdate(role);
  return absl::OkStatus();
}

absl::Status QuotaEvents::SetQuota(absl::string_view role_name, const Quota& quota) {
  ALLOT_ASSIGN_OR_RETURN(path, state_.catalog.InternRole(role_name));
  ALLOT_ASSIGN_OR_RETURN(guarantees, InternQuota(quota.guarantees, Zeros::kDrop));
  ALLOT_ASSIGN_OR_RETURN(limits, InternQuota(quota.limits, Zeros::kKeep));
  if (path->key() == "*") return InvalidArgumentError("the role \"*\" cannot have a quota");
  ALLOT_RETURN_IF_ERROR(CheckGuarantees(*path, guarantees, limits));

  Role& role = state_.roles.GetOrCreate(path);
  accounting_.quota_tree.SetQuota(role, std::move(guarantees), std::move(limits), quota.lend);
  const auto is_exceeded = [&](const NamedAmount& limit) {
    return role.GetActualUsage(limit.index()) > limit.amount;
  };
  if (std::ranges::any_of(role.limits, is_exceeded)) {
    stores_.offers.RescindInSubtree(role, [](const RoleMembership&) { return true; });
  }
  stores_.nominations.RemoveHoldsAboveQuota(accounting_.quota);
  FinishUpdate(role);
  return absl::OkStatus();
}

void QuotaEvents::RescindTenantOffers(const Role& subtree, const Tenant& tenant) {
  if (tenant.id.name == "*") {
    const auto has_type = [&](const RefPtr<Tenant>& other) {
      return other->id.type == tenant.id.type;
    };
    return stores_.offers.RescindInSubtree(subtree, [&](const RoleMembership& membership) {
      return std::ranges::any_of(membership.framework->tenants, has_type);
    });
  }
  for (const auto& [id, framework] : tenant.frameworks) {
    for (const auto& [role, membership] : framework->memberships) {
      if (membership->role->Within(subtree)) stores_.offers.RescindAllOf(*membership);
    }
  }
}

absl::Status QuotaEvents::SetTenantLimit(absl::string_view role_name, const TenantId& tenant_id,
                                         const Quantities& quantities) {
  Catalog& catalog = state_.catalog;
  ALLOT_ASSIGN_OR_RETURN(path, role_name == "/" ? catalog.root() : catalog.InternRole(role_name));
  if (tenant_id.name != "*") ALLOT_RETURN_IF_ERROR(CheckId("user or group", tenant_id.name));
  ALLOT_ASSIGN_OR_RETURN(limits, InternQuota(quantities, Zeros::kKeep));

  Role& role = state_.roles.GetOrCreate(path);
  const RefPtr<Tenant> tenant = state_.frameworks.InternTenant(tenant_id);
  if (limits.empty()) {
    role.tenant_limits.erase(tenant.get());
  } else {
    role.tenant_limits[tenant.get()] = {tenant, std::move(limits)};
  }
  RescindTenantOffers(role, *tenant);
  stores_.nominations.RemoveHoldsAboveQuota(accounting_.quota);
  FinishUpdate(role);
  return absl::OkStatus();
}

}  // namespace allot
