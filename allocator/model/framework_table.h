// Owns the frameworks, their tenants and their role memberships. Its setters keep each
// membership's demand mask up to date.
#pragma once

#include "allocator/model/dirty_tracker.h"
#include "allocator/model/role_tree.h"

namespace allot {

class FrameworkTable {
 public:
  FrameworkTable(RoleTree& roles, DirtyTracker& dirty, ReportDelta& report_delta)
      : roles_(roles), dirty_(dirty), report_delta_(report_delta) {}

  const IdTable<Framework>& all() const { return frameworks_; }
  Framework* Find(absl::string_view id) const { return frameworks_.Find(id); }
  // The new framework has no memberships.
  Framework& Add(const FrameworkSpec& spec, bool is_active);
  // `framework` must have no memberships.
  void Remove(Framework& framework);
  void SetActive(Framework& framework, bool is_active);
  void SetCapabilities(Framework& framework, const Capabilities& capabilities);

  static RoleMembership* FindMembership(const Framework& framework, absl::string_view role);
  RoleMembership& GetOrCreateMembership(Framework& framework, const RefPtr<RolePath>& role);
  // Deletes `membership` unless it is subscribed or has a running task.
  void RemoveIfUnused(RoleMembership& membership);
  // A null `selector` unsubscribes.
  void SetSelector(RoleMembership& membership, RefPtr<AgentSelector> selector);
  void SetSuppressed(RoleMembership& membership, bool is_suppressed);
  void SetSkipState(RoleMembership& membership, RoleMembership::SkipState skip_state);
  // Call it after `membership` gains or loses an ask group.
  void UpdateDemandMask(RoleMembership& membership);

  // A membership that needs a full scan is evaluated against clean agents too, in the next cycle.
  void SetNeedsFullScan(RoleMembership& membership, bool needs_full_scan);
  const auto& full_scan_memberships() const { return full_scan_memberships_; }

  RefPtr<Tenant> InternTenant(const TenantId& id);
  const InternTable<Tenant>& tenants() const { return tenants_; }

 private:
  RefPtr<TenantUsage> InternTenantUsage(const RefPtr<Tenant>& tenant, const Role& role);
  void InvalidateOffers(RoleMembership& membership);

  RoleTree& roles_;
  DirtyTracker& dirty_;
  ReportDelta& report_delta_;
  InternTable<Tenant> tenants_;
  InternTable<TenantUsage> tenant_usages_;
  IdTable<Framework> frameworks_;
  IndexedSet<RoleMembership, &RoleMembership::full_scan_hook> full_scan_memberships_;
};

// The user and then the group of `spec`, where it has them.
std::vector<TenantId> ListTenants(const FrameworkSpec& spec);
std::vector<RoleMembership*> ListSubscribedMemberships(const Framework& framework);

}  // namespace allot
