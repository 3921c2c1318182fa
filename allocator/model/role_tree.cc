#include "allocator/model/role_tree.h"

namespace allot {

bool IsReferenced(const Role& role) {
  return role.membership_count > 0 || role.child_count > 0 || role.reservation_count > 0 ||
         role.weight != 1 || !role.guarantees.empty() || !role.limits.empty() || role.lend ||
         !role.tenant_limits.empty();
}

RoleTree::RoleTree(const Catalog& catalog, ShareSorter& sorter, ReportDelta& report_delta)
    : sorter_(sorter), report_delta_(report_delta), root_(&GetOrCreate(catalog.root())) {}

Role& RoleTree::GetOrCreate(const RefPtr<RolePath>& path) {
  if (Role* existing = Find(*path)) return *existing;
  if (path->index() >= by_path_.size()) by_path_.resize(path->index() + 1);
  Role& role = *(by_path_[path->index()] = std::make_unique<Role>(path));
  if (path->parent) {
    Role& parent = GetOrCreate(path->parent);
    ++parent.child_count;
    if (parent.parent() != nullptr) parent.parent()->branches.Add(&parent);
    sorter_.Add(role, parent);
    report_delta_.MarkReportDirty(role);
  }
  return role;
}

void RoleTree::Prune(Role& role) {
  if (&role == root_ || IsReferenced(role)) return;
  Role& parent = *role.parent();
  if (--parent.child_count == 0 && &parent != root_) parent.parent()->branches.Remove(parent);
  report_delta_.roles.MarkRemoved(role, role.path->key());
  sorter_.Remove(role);
  by_path_[role.path->index()].reset();
  Prune(parent);
}

void RoleTree::AddMembership(RoleMembership& membership, Role& role) {
  membership.role = &role;
  if (role.membership_count++ == 0) sorter_.Add(role.own_memberships, role);
  sorter_.Add(membership, role.own_memberships);
  for (Role* r = &role; r != nullptr; r = r->parent()) ++r->subtree_membership_count;
}

void RoleTree::RemoveMembership(RoleMembership& membership) {
  Role& role = *membership.role;
  sorter_.Remove(membership);
  if (--role.membership_count == 0) {
    sorter_.Remove(role.own_memberships);
    role.own_memberships.allocation_count = 0;
    role.own_memberships.key = {};
  }
  for (Role* r = &role; r != nullptr; r = r->parent()) {
    if (--r->subtree_membership_count > 0) continue;
    r->allocation_count = 0;
    sorter_.MarkShareDirty(*r);
  }
  Prune(role);
}

std::vector<Role*> RoleTree::ListRoles() const {
  std::vector<Role*> roles;
  for (const auto& role : by_path_) {
    if (role && role.get() != root_) roles.push_back(role.get());
  }
  return roles;
}

}  // namespace allot
