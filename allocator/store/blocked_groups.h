// The ask groups that cannot be placed until a known event, so that no cycle visits them before.
#pragma once

#include <absl/container/node_hash_map.h>

#include "allocator/model/framework.h"

namespace allot {

class BlockedGroups {
 public:
  bool empty() const { return by_cause_.empty(); }
  static bool Has(const AskGroup& group) { return GroupSet::Has(group); }

  void Add(AskGroup& group, BlockCause cause) {
    Remove(group);
    group.block_cause = cause;
    by_cause_[cause].Add(&group);
  }
  // Does nothing if `group` is not blocked.
  void Remove(AskGroup& group) {
    if (!Has(group)) return;
    const auto entry = by_cause_.find(group.block_cause);
    entry->second.Remove(group);
    if (entry->second.empty()) by_cause_.erase(entry);
  }

  // Each removes groups, and calls visit(group) for each.
  // Those that are blocked by a limit that `membership` counts against.
  template <class Visit>
  void RemoveLimitedWith(const RoleMembership& membership, Visit visit) {
    for (const Role* role = membership.role; role != nullptr; role = role->parent()) {
      if (!role->limits.empty()) RemoveByCause({role, nullptr}, visit);
      if (role->tenant_limits.empty()) continue;
      for (const RefPtr<Tenant>& tenant : membership.framework->tenants) {
        RemoveByCause({role, tenant.get()}, visit);
      }
    }
  }
  // Those that are blocked by a limit set on `role`, or all if it is null.
  template <class Visit>
  void RemoveByRole(const Role* role, Visit visit) {
    std::vector<BlockCause> causes;
    for (const auto& [cause, groups] : by_cause_) {
      if (role == nullptr || cause.first == role) causes.push_back(cause);
    }
    for (const BlockCause& cause : causes) RemoveByCause(cause, visit);
  }

 private:
  using GroupSet = IndexedSet<AskGroup, &AskGroup::blocked_hook>;

  template <class Visit>
  void RemoveByCause(BlockCause cause, Visit& visit) {
    auto entry = by_cause_.extract(cause);
    while (!entry.empty() && !entry.mapped().empty()) visit(entry.mapped().Pop());
  }

  absl::node_hash_map<BlockCause, GroupSet> by_cause_;
};

}  // namespace allot
