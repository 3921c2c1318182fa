#pragma once

#include <absl/container/btree_map.h>
#include <allot/events.h>

#include "allocator/resources/resource_vector.h"
#include "base/indexed_set.h"

namespace allot {

class Framework;

// A user or a group.
struct Tenant : Interned {
  explicit Tenant(TenantId tenant_id) : id(std::move(tenant_id)) {}

  const TenantId id;
  ResourceVector allocated;
  ResourceVector pending;
  IndexedSetHook report_hook;
  absl::btree_map<absl::string_view, Framework*> frameworks;  // by id
};

// The resources that count against a tenant's limit in one role's subtree.
struct TenantUsage : Interned {
  TenantUsage(RefPtr<Tenant> usage_tenant, RefPtr<TenantUsage> parent_usage)
      : tenant(std::move(usage_tenant)), parent(std::move(parent_usage)) {}

  const RefPtr<Tenant> tenant;
  const RefPtr<TenantUsage> parent;  // in the parent role's subtree
  ResourceVector consumed;           // includes `nominated`
  ResourceVector nominated;
};

}  // namespace allot
