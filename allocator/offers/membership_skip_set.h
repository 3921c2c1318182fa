#pragma once

#include <vector>

#include "allocator/model/framework_table.h"

namespace allot {

// Hides role memberships from the traversals that make offers, until Clear() or its destruction.
// No membership may be deleted meanwhile.
class MembershipSkipSet {
 public:
  explicit MembershipSkipSet(FrameworkTable& frameworks) : frameworks_(frameworks) {}
  MembershipSkipSet(const MembershipSkipSet&) = delete;
  MembershipSkipSet& operator=(const MembershipSkipSet&) = delete;
  ~MembershipSkipSet() { Clear(); }

  // `membership` is still visited on agents that reach one of `thresholds`, if there are any.
  void Add(RoleMembership& membership, const ResourceVector& thresholds = {}) {
    using enum RoleMembership::SkipState;
    if (membership.skip_state() == kNone) memberships_.push_back(&membership);
    thresholds.ForEach(
        [&](NameIndex name, Amount amount) { minimum_thresholds_.UpdateMinimum(name, amount); });
    frameworks_.SetSkipState(membership, thresholds.IsZero() ? kAllAgents : kAgentsBelowMinimum);
  }

  void Clear() {
    minimum_thresholds_ = {};
    for (RoleMembership* membership : memberships_) {
      frameworks_.SetSkipState(*membership, RoleMembership::SkipState::kNone);
    }
    memberships_.clear();
  }

  // For each name, the lowest threshold of any membership in the set.
  const ResourceVector& minimum_thresholds() const { return minimum_thresholds_; }

 private:
  FrameworkTable& frameworks_;
  std::vector<RoleMembership*> memberships_;
  ResourceVector minimum_thresholds_;
};

inline bool HasMinimumFilter(const RoleMembership& membership) {
  return membership.skip_state() == RoleMembership::SkipState::kAgentsBelowMinimum;
}

}  // namespace allot
