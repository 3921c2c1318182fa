#include "allocator/cycle/hdrf_ranker.h"

namespace allot {
namespace {

// Any grant can make a subtree's next ask stop fitting. Up to this many subtrees, all are rechecked
// after each grant. With more, one is rechecked, round-robin, so that a grant's cost is bounded.
constexpr size_t kMaxExactSubtrees = 16;

// A new fair value re-keys every branch of a role. With more branches than this, that is deferred
// until the value has changed by 1 / kMaxExactBranches.
constexpr size_t kMaxExactBranches = 64;

// A share that equals its weighted fair share must not compare as below it after rounding.
constexpr double kRoundingMargin = 1 - 1e-12;

bool HasSubroleMemberships(const Role& role) {
  return role.subtree_membership_count > role.membership_count;
}

double ComputeFairValue(const Role& role) {
  if (role.active_child_count == 0) return 0;
  return static_cast<double>(role.weighted_fair_share / role.active_child_weight) * kRoundingMargin;
}

bool IsBelowFairShare(const ShareNode& node) { return node.GetRank() == 1; }

// Whether a node between `branch` and `next` is below its weighted fair share.
bool HasDescendantBelowFairShare(const Role& branch, const AskGroup& next) {
  const Role* role = next.membership->role;
  // Without subroles, a role's own memberships are below their share exactly if the role is.
  if (HasSubroleMemberships(*role) && IsBelowFairShare(role->own_memberships)) return true;
  for (; role != &branch; role = role->parent()) {
    if (IsBelowFairShare(*role)) return true;
  }
  return false;
}

}  // namespace

void HdrfRanker::ResetKeys() {
  for (Role* branch : std::exchange(ranked_, {})) SetKey(*branch, sorter_.ComputeDrfKey(*branch));
}

void HdrfRanker::RankAll() {
  ResetKeys();
  if (root_.branches.empty()) return;
  root_.weighted_fair_share = 1;
  RankBranches(root_, true);
}

void HdrfRanker::RankBranches(Role& role, bool is_initial) {
  // The order of DRF keys does not depend on the fair value, so only ranked keys must be reset.
  for (Role* branch : role.branches) {
    if (branch->key.rank != 0) SetKey(*branch, sorter_.ComputeDrfKey(*branch));
  }
  role.fair_value = ComputeFairValue(role);
  for (Role* branch : role.branches) {
    if (is_initial) {
      branch->is_ranked =
          branch->demand.Intersects(DemandMask::AnyAskClass()) && HasSubroleMemberships(*branch);
    }
    if (!branch->is_ranked) continue;
    branch->weighted_fair_share = role.fair_value / kRoundingMargin * branch->weight;
    RankBranches(*branch, is_initial);
    RankBranch(*branch);
    if (is_initial) ranked_.push_back(branch);
  }
}

void HdrfRanker::UpdateAfterGrant(Role& role, bool has_demand_changed) {
  if (ranked_.empty()) return;
  const auto is_ranked = [&](const Role* r) {
    for (; r != &root_; r = r->parent()) {
      if (!r->is_ranked || r->child_count == 0) return false;
    }
    return true;
  };
  Role* lowest = &role;
  while (!is_ranked(lowest)) lowest = lowest->parent();
  if (has_demand_changed) {
    Role* highest_changed = nullptr;
    for (Role* r = lowest; r != nullptr; r = r->parent()) {
      const double tolerance =
          r->branches.size() > kMaxExactBranches ? r->fair_value / kMaxExactBranches : 0;
      if (std::abs(r->fair_value - ComputeFairValue(*r)) > tolerance) lowest = highest_changed = r;
    }
    if (highest_changed != nullptr) RankBranches(*highest_changed, false);
  }
  for (Role* r = lowest; r != &root_; r = r->parent()) RankBranch(*r);

  const bool is_exact = ranked_.size() <= kMaxExactSubtrees;
  if (is_exact) next_recheck_index_ = 0;
  for (size_t remaining = is_exact ? ranked_.size() : 1; remaining > 0; --remaining) {
    Role* branch = ranked_[next_recheck_index_++ % ranked_.size()];
    if (!RankBranch(*branch)) continue;
    for (Role* r = branch->parent(); r != &root_; r = r->parent()) RankBranch(*r);
  }
}

bool HdrfRanker::RankBranch(Role& branch) {
  OrderNode::Key key = sorter_.ComputeDrfKey(branch);
  if (const AskGroup* next = find_next_group_(branch)) {
    if (key.value < branch.parent()->fair_value) {
      key.rank = 1;
    } else {
      key.rank = HasDescendantBelowFairShare(branch, *next) ? 2 : 3;
    }
    key.value = ComputeDominantNameShare(branch, *next) / branch.weight;
  }
  const bool has_changed = key != branch.key;
  SetKey(branch, key);
  return has_changed;
}

double HdrfRanker::ComputeDominantNameShare(const Role& branch, const AskGroup& next) const {
  const std::optional<NameIndex> name = sorter_.FindDominantName(next.requested);
  return name ? sorter_.ComputeNodeShare(branch, *name) : sorter_.ComputeNodeShare(branch);
}

}  // namespace allot
