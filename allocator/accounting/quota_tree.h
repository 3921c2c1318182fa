// Maintains each role's QuotaUsage: consumed resources, free capacity and unmet guarantees.
#pragma once

#include "allocator/model/dirty_tracker.h"
#include "allocator/model/role_tree.h"

namespace allot {

// Selects the usage against which a grant is checked.
struct QuotaMode {
  bool is_borrowing = false;      // no headroom is kept for roles that lend
  bool on_empty_cluster = false;  // tasks and offers are ignored; nominations are not
  bool is_unbounded = false;      // quota is ignored

  const QuotaUsage& GetUsage(const Role& role) const {
    return on_empty_cluster ? role.empty_cluster_usage : role.current_usage;
  }
  const UnmetGuarantees& GetUnmetGuarantees(const Role& role) const;
};

class QuotaTree {
 public:
  QuotaTree(RoleTree& roles, DirtyTracker& dirty, ReportDelta& report_delta)
      : roles_(roles), dirty_(dirty), report_delta_(report_delta) {}

  void SetQuota(Role& role, SparseResourceVector guarantees, SparseResourceVector limits,
                bool lend);
  const ResourceVector& all_guarantees() const { return all_guarantees_; }

  // In the next three, `sign` is 1 to add or -1 to subtract.
  static void AddConsumed(const Allocation& allocation, int sign);
  // `resources` are a usable agent's free resources for Role::current_usage, and its total for
  // Role::empty_cluster_usage.
  void AddFreeCapacity(QuotaUsage Role::* view, const Resources& resources, int sign);
  // `resources` are part of an agent's total. The roles of its reservations must exist.
  void AddReserved(const Resources& resources, int sign);

 private:
  RoleTree& roles_;
  DirtyTracker& dirty_;
  ReportDelta& report_delta_;
  ResourceVector all_guarantees_;
};

// Call it after a change in the usage of `lowest` or of any of its ancestors.
void RefreshUnmetGuarantees(Role& lowest, QuotaUsage Role::* view);

// The part of `resources` that allocating adds to the usage of `role`. Reservations in its subtree
// count as consumed even while free, so they are left out.
ResourceVector SumOwnedByAncestors(const Role& role, const Resources& resources);

// The unmet guarantee of `role`, given the sum of its children's in `of_children`.
ResourceVector ComputeUnmetGuarantee(const Role& role, const QuotaUsage& usage,
                                     const ResourceVector& of_children);

}  // namespace allot
