// The records that have changed since the last Allocator::TakeChanges().
#pragma once

#include <absl/container/btree_set.h>

#include "allocator/model/framework.h"

namespace allot {

template <class T, class Id>
struct ChangeList {
  void MarkRemoved(T& record, const Id& id) {
    changed.Remove(record);
    if (has_reader) removed.insert(id);
  }

  IndexedSet<T, &T::report_hook> changed;
  absl::btree_set<Id> removed;
  bool has_reader = false;  // without a reader, `removed` would grow without bound
};

struct ReportDelta {
  // Marks `role` and its ancestors.
  void MarkReportDirty(Role& role) {
    for (Role* r = &role; r->parent() != nullptr; r = r->parent()) roles.changed.Add(r);
  }
  // Marks `framework` and its tenants.
  void MarkReportDirty(Framework& framework) {
    frameworks.changed.Add(&framework);
    for (const RefPtr<Tenant>& tenant : framework.tenants) tenants.changed.Add(tenant.get());
  }

  ChangeList<Role, std::string> roles;
  ChangeList<Tenant, TenantId> tenants;
  ChangeList<Framework, std::string> frameworks;
};

}  // namespace allot
