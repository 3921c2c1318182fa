// Owns the roles. A role is created on demand, and pruned when nothing references it.
#pragma once

#include <memory>
#include <vector>

#include "allocator/fair_share/share_sorter.h"
#include "allocator/model/report_delta.h"

namespace allot {

class RoleTree {
 public:
  RoleTree(const Catalog& catalog, ShareSorter& sorter, ReportDelta& report_delta);

  Role& root() const { return *root_; }
  Role* Find(const RolePath& path) const {
    return path.index() < by_path_.size() ? by_path_[path.index()].get() : nullptr;
  }
  // Also creates missing ancestors. The caller must make the role referenced, or call Prune().
  Role& GetOrCreate(const RefPtr<RolePath>& path);
  // Deletes `role` and then its ancestors, as far as they are unreferenced.
  void Prune(Role& role);

  void AddMembership(RoleMembership& membership, Role& role);
  // Resets the allocation counts of the nodes that have no membership left, and prunes the role.
  void RemoveMembership(RoleMembership& membership);

  // All roles but the root, in no particular order.
  std::vector<Role*> ListRoles() const;

 private:
  ShareSorter& sorter_;
  ReportDelta& report_delta_;
  std::vector<std::unique_ptr<Role>> by_path_;
  Role* root_;
};

// Whether any scalar is reserved for `role` or for an ancestor.
inline bool HasReservations(const Role& role) {
  for (const Role* r = &role; r != nullptr; r = r->parent()) {
    if (r->reservation_count > 0) return true;
  }
  return false;
}

// Whether `role` has a membership, a child, a reservation or a setting.
bool IsReferenced(const Role& role);

}  // namespace allot
