#include "allocator/accounting/quota_tree.h"

namespace allot {
namespace {

void SetUnmetGuarantee(const ResourceVector& unmet, UnmetGuarantees& child,
                       UnmetGuarantees& parent) {
  parent.of_children.Add(child.own, -1);
  parent.of_children.Add(unmet);
  child.own = unmet;
}

void RefreshUnmetGuarantee(Role& role, QuotaUsage Role::* view) {
  QuotaUsage& usage = role.*view;
  QuotaUsage& parent_usage = role.parent()->*view;
  SetUnmetGuarantee(ComputeUnmetGuarantee(role, usage, usage.strict.of_children), usage.strict,
                    parent_usage.strict);
  SetUnmetGuarantee(
      role.lend ? ResourceVector() : ComputeUnmetGuarantee(role, usage, usage.lending.of_children),
      usage.lending, parent_usage.lending);
}

}  // namespace

void RefreshUnmetGuarantees(Role& lowest, QuotaUsage Role::* view) {
  for (Role* role = &lowest; role->parent() != nullptr; role = role->parent()) {
    if (role->guaranteed_role_count > 0) RefreshUnmetGuarantee(*role, view);
  }
}

ResourceVector SumOwnedByAncestors(const Role& role, const Resources& resources) {
  ResourceVector owned;
  for (const Resource& resource : resources) {
    const Kind& kind = *resource.kind;
    if (kind.counts_against_quota() && !kind.owner->Within(*role.path)) {
      owned.At(kind.name_index) += resource.amount;
    }
  }
  return owned;
}

const UnmetGuarantees& QuotaMode::GetUnmetGuarantees(const Role& role) const {
  if (!is_borrowing) return GetUsage(role).strict;
  static const UnmetGuarantees kNone;
  for (const Role* r = &role; r != nullptr; r = r->parent()) {
    if (r->lend) return kNone;
  }
  return GetUsage(role).lending;
}

ResourceVector ComputeUnmetGuarantee(const Role& role, const QuotaUsage& usage,
                                     const ResourceVector& of_children) {
  ResourceVector unmet;
  for (NameIndex name = of_children.size(); name-- > 0;) {
    unmet.At(name) = SaturatingSubtract(of_children[name], usage.free_capacity[name]);
  }
  for (const NamedAmount& guarantee : role.guarantees) {
    Amount& amount = unmet.At(guarantee.index());
    amount = std::max(amount, guarantee.amount - usage.consumed[guarantee.index()]);
  }
  for (const NamedAmount& limit : role.limits) {
    Amount& amount = unmet.At(limit.index());
    amount = std::min(amount, SaturatingSubtract(limit.amount, usage.consumed[limit.index()]));
  }
  return unmet;
}

void QuotaTree::SetQuota(Role& role, SparseResourceVector guarantees, SparseResourceVector limits,
                         bool lend) {
  const int count_change = (guarantees.empty() ? 0 : 1) - (role.guarantees.empty() ? 0 : 1);
  all_guarantees_.Add(role.guarantees, -1);
  all_guarantees_.Add(guarantees);
  role.guarantees = std::move(guarantees);
  role.limits = std::move(limits);
  role.lend = lend;
  for (Role* r = &role; r != nullptr; r = r->parent()) {
    r->guaranteed_role_count += count_change;
    if (r->parent() == nullptr) break;
    RefreshUnmetGuarantee(*r, &Role::current_usage);
    RefreshUnmetGuarantee(*r, &Role::empty_cluster_usage);
  }
  report_delta_.MarkReportDirty(role);
  dirty_.Record(ClusterChange::kPolicy);
}

void QuotaTree::AddConsumed(const Allocation& allocation, int sign) {
  Role& lowest = *allocation.membership->role;
  ResourceVector amounts = SumScalars(allocation.resources, kExemptFromQuota);
  for (const RefPtr<TenantUsage>& lowest_usage : allocation.membership->tenant_usages) {
    for (TenantUsage* usage = lowest_usage.get(); usage != nullptr; usage = usage->parent.get()) {
      usage->consumed.Add(amounts, sign);
      if (allocation.is_nominated) usage->nominated.Add(amounts, sign);
    }
  }
  for (Role* role = &lowest; role->parent() != nullptr; role = role->parent()) {
    if (allocation.resources.Has(Kind::kReserved))
      amounts = SumOwnedByAncestors(*role, allocation.resources);
    role->current_usage.consumed.Add(amounts, sign);
    if (allocation.is_nominated) role->empty_cluster_usage.consumed.Add(amounts, sign);
  }
  RefreshUnmetGuarantees(lowest, &Role::current_usage);
  if (allocation.is_nominated) RefreshUnmetGuarantees(lowest, &Role::empty_cluster_usage);
}

void QuotaTree::AddFreeCapacity(QuotaUsage Role::* view, const Resources& resources, int sign) {
  for (const Resource& resource : resources) {
    const Kind& kind = *resource.kind;
    if (kind.Has(kExemptFromQuota | Kind::kVolume)) continue;
    Role& owner = kind.Has(Kind::kReserved) ? *roles_.Find(*kind.owner) : roles_.root();
    (owner.*view).free_capacity.At(kind.name_index) += sign * resource.amount;
    if (owner.guaranteed_role_count > 0) RefreshUnmetGuarantees(owner, view);
  }
}

void QuotaTree::AddReserved(const Resources& resources, int sign) {
  if (!resources.Has(Kind::kReserved)) return;
  for (const Resource& resource : resources) {
    const Kind& kind = *resource.kind;
    if (!kind.scalar() || !kind.Has(Kind::kReserved)) continue;
    Role& owner = *roles_.Find(*kind.owner);
    for (Role* role = &owner; role->parent() != nullptr; role = role->parent()) {
      for (ResourceVector* vector :
           {&role->reserved, &role->current_usage.consumed, &role->empty_cluster_usage.consumed}) {
        vector->At(kind.name_index) += sign * resource.amount;
      }
    }
    RefreshUnmetGuarantees(owner, &Role::current_usage);
    RefreshUnmetGuarantees(owner, &Role::empty_cluster_usage);
    report_delta_.MarkReportDirty(owner);
  }
}

}  // namespace allot
