#include "allocator/model/framework_table.h"

#include "base/intern_key.h"

namespace allot {

std::vector<TenantId> ListTenants(const FrameworkSpec& spec) {
  std::vector<TenantId> tenants;
  if (!spec.user.empty()) tenants.push_back({TenantId::Type::kUser, spec.user});
  if (!spec.group.empty()) tenants.push_back({TenantId::Type::kGroup, spec.group});
  return tenants;
}

std::vector<RoleMembership*> ListSubscribedMemberships(const Framework& framework) {
  std::vector<RoleMembership*> memberships;
  for (const auto& [role, membership] : framework.memberships) {
    if (membership->is_subscribed()) memberships.push_back(membership.get());
  }
  return memberships;
}

Framework& FrameworkTable::Add(const FrameworkSpec& spec, bool is_active) {
  auto framework = std::make_unique<Framework>();
  framework->id = spec.id;
  framework->is_active_ = is_active;
  for (const TenantId& id : ListTenants(spec)) {
    framework->tenants.emplace_back(InternTenant(id))->frameworks[framework->id] = framework.get();
  }
  SetCapabilities(*framework, spec.can);
  return frameworks_.Add(std::move(framework));
}

void FrameworkTable::Remove(Framework& framework) {
  report_delta_.MarkReportDirty(framework);
  for (const RefPtr<Tenant>& tenant : framework.tenants) {
    tenant->frameworks.erase(framework.id);
    if (tenant->frameworks.empty()) report_delta_.tenants.MarkRemoved(*tenant, tenant->id);
  }
  report_delta_.frameworks.MarkRemoved(framework, framework.id);
  frameworks_.Erase(framework);
}

void FrameworkTable::SetActive(Framework& framework, bool is_active) {
  framework.is_active_ = is_active;
  for (const auto& [role, membership] : framework.memberships) InvalidateOffers(*membership);
  report_delta_.MarkReportDirty(framework);
  dirty_.Record(ClusterChange::kDemand);
}

void FrameworkTable::SetCapabilities(Framework& framework, const Capabilities& capabilities) {
  framework.can = capabilities;
  for (const auto& [role, membership] : framework.memberships) InvalidateOffers(*membership);
  report_delta_.MarkReportDirty(framework);
  dirty_.Record(ClusterChange::kPolicy);
}

RoleMembership* FrameworkTable::FindMembership(const Framework& framework, absl::string_view role) {
  const auto found = framework.memberships.find(role);
  return found == framework.memberships.end() ? nullptr : found->second.get();
}

RoleMembership& FrameworkTable::GetOrCreateMembership(Framework& framework,
                                                      const RefPtr<RolePath>& role) {
  std::unique_ptr<RoleMembership>& membership = framework.memberships[role->key()];
  if (membership) return *membership;
  membership = std::make_unique<RoleMembership>();
  membership->framework = &framework;
  membership->name = PrefixKey(framework.id);
  roles_.AddMembership(*membership, roles_.GetOrCreate(role));
  for (const RefPtr<Tenant>& tenant : framework.tenants) {
    membership->tenant_usages.push_back(InternTenantUsage(tenant, *membership->role));
  }
  return *membership;
}

void FrameworkTable::RemoveIfUnused(RoleMembership& membership) {
  if (membership.is_subscribed() || membership.running_task_count > 0) return;
  const auto entry = membership.framework->memberships.find(membership.role->path->key());
  full_scan_memberships_.Remove(membership);
  ShareSorter::SetHasDemand(membership, false);
  roles_.RemoveMembership(membership);
  membership.framework->memberships.erase(entry);
}

void FrameworkTable::SetSelector(RoleMembership& membership, RefPtr<AgentSelector> selector) {
  membership.framework->subscription_count +=
      (selector ? 1 : 0) - (membership.is_subscribed() ? 1 : 0);
  membership.selector_ = std::move(selector);
  membership.is_suppressed_ &= membership.is_subscribed();
  InvalidateOffers(membership);
  dirty_.Record(ClusterChange::kPolicy);
}

void FrameworkTable::SetSuppressed(RoleMembership& membership, bool is_suppressed) {
  membership.is_suppressed_ = is_suppressed;
  InvalidateOffers(membership);
  if (!is_suppressed) dirty_.Record(ClusterChange::kDemand);
}

void FrameworkTable::SetSkipState(RoleMembership& membership,
                                  RoleMembership::SkipState skip_state) {
  membership.skip_state_ = skip_state;
  UpdateDemandMask(membership);
}

void FrameworkTable::InvalidateOffers(RoleMembership& membership) {
  SetNeedsFullScan(membership, membership.TakesOffers());
  report_delta_.MarkReportDirty(*membership.framework);
}

void FrameworkTable::SetNeedsFullScan(RoleMembership& membership, bool needs_full_scan) {
  if (needs_full_scan) {
    full_scan_memberships_.Add(&membership);
  } else {
    full_scan_memberships_.Remove(membership);
  }
  UpdateDemandMask(membership);
}

void FrameworkTable::UpdateDemandMask(RoleMembership& membership) {
  using enum RoleMembership::SkipState;
  DemandMask demand;
  if (membership.skip_state_ == kAgentsBelowMinimum) {
    demand = DemandMask::MinimumFilter();
  } else if (membership.skip_state_ == kNone && membership.TakesOffers()) {
    demand = DemandMask::ForSelector(membership.selector_->index());
    if (full_scan_memberships_.Has(membership)) demand |= DemandMask::FullScan();
  }
  SetDemand(membership, demand);
  ShareSorter::SetHasDemand(membership, membership.TakesOffers() || !membership.groups.empty());
}

RefPtr<Tenant> FrameworkTable::InternTenant(const TenantId& id) {
  std::string key;
  AppendToKey(key, static_cast<uint64_t>(id.type), id.name);
  return tenants_.GetOrCreate(key, id);
}

RefPtr<TenantUsage> FrameworkTable::InternTenantUsage(const RefPtr<Tenant>& tenant,
                                                      const Role& role) {
  std::string key;
  AppendToKey(key, tenant->index(), role.path->index());
  return tenant_usages_.GetOrCreate(
      key, tenant,
      role.parent() != nullptr ? InternTenantUsage(tenant, *role.parent()) : RefPtr<TenantUsage>());
}

}  // namespace allot
