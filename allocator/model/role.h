#pragma once

#include <absl/container/flat_hash_map.h>
#include <allot/reports.h>

#include "allocator/fair_share/order_node.h"
#include "allocator/model/tenant.h"

namespace allot {

struct UnmetGuarantees {
  ResourceVector of_children;  // the sum of the children's `own`
  ResourceVector own;
};

// The inputs of a role's quota bounds. docs/concepts.md defines the terms.
struct QuotaUsage {
  ResourceVector consumed;
  ResourceVector free_capacity;  // reserved for this role; for the root, unreserved
  UnmetGuarantees strict;
  UnmetGuarantees lending;  // without the guarantees of roles that lend
};

struct TenantLimit {
  RefPtr<Tenant> tenant;
  SparseResourceVector limits;
};

// As a ShareNode it represents its whole subtree.
struct Role : ShareNode {
  explicit Role(RefPtr<RolePath> role_path) : ShareNode(Type::kRole), path(std::move(role_path)) {
    name = PrefixKey(path->key());
  }

  Role* parent() const { return static_cast<Role*>(parent_node); }
  bool Within(const Role& ancestor) const { return path->Within(*ancestor.path); }
  // The two parts of current_usage.consumed.
  Amount GetNominatedUsage(NameIndex index) const {
    return empty_cluster_usage.consumed[index] - reserved[index];
  }
  Amount GetActualUsage(NameIndex index) const {
    return current_usage.consumed[index] - GetNominatedUsage(index);
  }

  // The fields that every grant accesses come first, so that they share cache lines.
  const RefPtr<RolePath> path;
  uint32_t reservation_count = 0;      // scalars reserved for this role, one per agent and kind
  uint32_t guaranteed_role_count = 0;  // in the subtree
  uint64_t filter_count = 0;           // of its own memberships
  IndexedSetHook report_hook;
  SparseResourceVector limits;
  absl::flat_hash_map<const Tenant*, TenantLimit> tenant_limits;

  // Sums over the subtree.
  QuotaUsage current_usage;
  QuotaUsage empty_cluster_usage;  // with nominations, but without tasks and offers
  ResourceVector reserved;
  ResourceVector pending;

  SparseResourceVector guarantees;
  bool lend = false;

  ShareNode own_memberships{Type::kOwnMemberships};
  uint32_t membership_count = 0;
  uint32_t subtree_membership_count = 0;  // includes `membership_count`
  uint32_t child_count = 0;
  IndexedSetHook branch_hook;
  IndexedSet<Role, &Role::branch_hook> branches;  // the child roles that have child roles

  WaitHistogram waits;  // of its own memberships

  // Valid while an HdrfRanker exists.
  bool is_ranked = false;
  double weighted_fair_share = 0;
};

// The path index of the top-level role that `role` is within.
inline uint32_t GetBranchIndex(const Role& role) {
  const Role* branch = &role;
  while (branch->parent()->parent() != nullptr) branch = branch->parent();
  return branch->path->index();
}

}  // namespace allot
