#include "allocator/accounting/quota_checker.h"

namespace allot {
namespace {

// The children's unmet guarantees that the role's free reservations do not cover.
Amount ComputeUncovered(const QuotaUsage& usage, const UnmetGuarantees& unmet, NameIndex name) {
  return SaturatingSubtract(unmet.of_children[name], usage.free_capacity[name]);
}

// Converts an entitlement relative to a role into one relative to that role's parent.
void PropagateEntitlement(ResourceVector& entitlement, const QuotaUsage& usage,
                          const UnmetGuarantees& unmet) {
  for (NameIndex name = std::max(entitlement.size(), unmet.own.size()); name-- > 0;) {
    const Amount own = unmet.own[name];
    const Amount uncovered = ComputeUncovered(usage, unmet, name);
    entitlement.At(name) =
        std::min(own, std::min(entitlement[name], uncovered) + SaturatingSubtract(own, uncovered));
  }
}

QuotaBound ComputeLimitBound(const Role& role, const NamedAmount& limit,
                             const ResourceVector& entitlement, QuotaMode mode) {
  const QuotaUsage& usage = mode.GetUsage(role);
  const NameIndex name = limit.index();
  const Amount remaining = SaturatingSubtract(limit.amount, usage.consumed[name]);
  const Amount uncovered = ComputeUncovered(usage, mode.GetUnmetGuarantees(role), name);
  return {.type = QuotaBound::Type::kLimit,
          .role = &role,
          .name = name,
          .allowed = std::min(remaining, SaturatingSubtract(remaining, uncovered) +
                                             std::min(entitlement[name], uncovered)),
          .limit = limit.amount,
          .used = usage.consumed[name],
          .nominated = role.GetNominatedUsage(name)};
}

}  // namespace

QuotaChecker::QuotaChecker(FrameworkTable& frameworks)
    : any_user_(frameworks.InternTenant({TenantId::Type::kUser, "*"})),
      any_group_(frameworks.InternTenant({TenantId::Type::kGroup, "*"})) {}

void QuotaChecker::ForEachBound(const RoleMembership& membership, const RolePath& owner,
                                QuotaMode mode,
                                absl::FunctionRef<void(const QuotaBound&)> visit) const {
  ResourceVector entitlement;
  const Role* role = membership.role;
  for (; role->path.get() != &owner; role = role->parent()) {
    for (const NamedAmount& limit : role->limits) {
      visit(ComputeLimitBound(*role, limit, entitlement, mode));
    }
    if (role->guaranteed_role_count > 0) {
      PropagateEntitlement(entitlement, mode.GetUsage(*role), mode.GetUnmetGuarantees(*role));
    }
  }
  const ResourceVector& unmet = mode.GetUnmetGuarantees(*role).of_children;
  for (NameIndex name = 0; name < unmet.size(); ++name) {
    if (unmet[name] == 0) continue;
    const Amount surplus =
        SaturatingSubtract(mode.GetUsage(*role).free_capacity[name], unmet[name]);
    visit({.type = QuotaBound::Type::kHeadroom,
           .role = role,
           .name = name,
           .allowed = surplus + entitlement[name]});
  }
  for (const RefPtr<TenantUsage>& lowest : membership.tenant_usages) {
    const TenantUsage* usage = lowest.get();
    for (role = membership.role; role != nullptr;
         role = role->parent(), usage = usage->parent.get()) {
      if (!role->tenant_limits.empty()) VisitTenantBounds(*role, *usage, mode, visit);
    }
  }
}

void QuotaChecker::VisitTenantBounds(const Role& role, const TenantUsage& usage, QuotaMode mode,
                                     absl::FunctionRef<void(const QuotaBound&)> visit) const {
  auto found = role.tenant_limits.find(usage.tenant.get());
  if (found == role.tenant_limits.end()) {
    const bool is_user = usage.tenant->id.type == TenantId::Type::kUser;
    found = role.tenant_limits.find((is_user ? any_user_ : any_group_).get());
    if (found == role.tenant_limits.end()) return;
  }
  for (const NamedAmount& limit : found->second.limits) {
    const Amount used = (mode.on_empty_cluster ? usage.nominated : usage.consumed)[limit.index()];
    visit({.type = QuotaBound::Type::kTenant,
           .role = &role,
           .tenant = usage.tenant.get(),
           .name = limit.index(),
           .allowed = SaturatingSubtract(limit.amount, used),
           .limit = limit.amount,
           .used = used,
           .nominated = usage.nominated[limit.index()]});
  }
}

RemainingQuota QuotaChecker::GetMaxAllocatable(const RoleMembership& membership,
                                               QuotaMode mode) const {
  ResourceVector free_reserved;
  const Role* role = membership.role;
  for (; role->parent() != nullptr; role = role->parent()) {
    if (role->reservation_count > 0) free_reserved.Add(mode.GetUsage(*role).free_capacity);
  }
  RemainingQuota remaining;
  ForEachBound(membership, *role->path, mode, [&](const QuotaBound& bound) {
    const Amount extra = bound.type == QuotaBound::Type::kTenant ? 0 : free_reserved[bound.name];
    remaining.AddBound(bound.name, bound.allowed + std::min(extra, kUnlimited - 1 - bound.allowed));
  });
  return remaining;
}

bool QuotaChecker::FitsQuota(const RoleMembership& membership, const ResourceVector& requested,
                             QuotaMode mode) const {
  if (!HasQuotaBounds(membership, mode)) return true;
  const RemainingQuota remaining = GetMaxAllocatable(membership, mode);
  for (NameIndex name = 0; name < requested.size(); ++name) {
    if (requested[name] > remaining[name]) return false;
  }
  return true;
}

bool QuotaChecker::FitsLimits(const RoleMembership& membership, const Resources& resources) const {
  const Role* root = membership.role;
  while (root->parent() != nullptr) root = root->parent();
  bool fits = true;
  ForEachBound(membership, *root->path, {}, [&](const QuotaBound& bound) {
    if (bound.type == QuotaBound::Type::kHeadroom) return;
    Amount added = 0;
    for (const Resource& resource : resources) {
      const Kind& kind = *resource.kind;
      const bool is_counted =
          bound.type == QuotaBound::Type::kTenant || !kind.owner->Within(*bound.role->path);
      if (kind.name_index == bound.name && is_counted) added += resource.amount;
    }
    fits = fits && added <= bound.GetActualRemaining();
  });
  return fits;
}

ResourceVector ComputeEntitlement(const Role& role, const Role& ancestor) {
  ResourceVector entitlement;
  for (const Role* r = &role; r != &ancestor; r = r->parent()) {
    if (r->guaranteed_role_count > 0) {
      PropagateEntitlement(entitlement, r->current_usage, r->current_usage.strict);
    }
  }
  return entitlement;
}

// If an unmet guarantee falls while the free reservations that covered it stay, others may use
// those reservations. That happens when a volume, or an ancestor's capacity, meets the guarantee.
bool MayRaiseQuotaBounds(const Role& role, const Resources& granted) {
  for (const Role* r = &role; r->parent() != nullptr; r = r->parent()) {
    if (r->guaranteed_role_count == 0) continue;
    if (granted.Has(Kind::kVolume)) return true;
    const QuotaUsage& usage = r->current_usage;
    for (const Resource& resource : granted) {
      const NameIndex name = resource.kind->name_index;
      if (usage.free_capacity[name] > 0 && usage.strict.of_children[name] > 0) return true;
    }
  }
  return false;
}

bool CountsAgainstBound(const Allocation& allocation, const QuotaBound& bound) {
  const RoleMembership& membership = *allocation.membership;
  const auto is_limited = [&](const RefPtr<Tenant>& tenant) {
    return tenant.get() == bound.tenant;
  };
  return !allocation.is_excluded && membership.role->Within(*bound.role) &&
         SumScalars(allocation.resources, kExemptFromQuota)[bound.name] > 0 &&
         (bound.tenant == nullptr ||
          std::ranges::any_of(membership.framework->tenants, is_limited));
}

}  // namespace allot
