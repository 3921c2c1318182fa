#include "allocator/preemption/victim_policy.h"

#include "allocator/accounting/quota_checker.h"

namespace allot {
namespace {

double ComputeMaxShareInTreap(const ShareSorter& sorter, const OrderNode* node) {
  double share = 0;
  for (; node != nullptr; node = node->right) {
    share = std::max({share, ComputeProjectedShare(sorter, static_cast<const ShareNode&>(*node)),
                      ComputeMaxShareInTreap(sorter, node->left)});
  }
  return share;
}

}  // namespace

double ComputeProjectedShare(const ShareSorter& sorter, const ShareNode& node,
                             const ResourceVector& change, int sign) {
  ResourceVector amounts = node.allocated;
  amounts.Add(node.projected_change);
  amounts.Add(change, sign);
  return sorter.ComputeShare(amounts) / node.weight;
}

double ComputeMaxChildShare(const ShareSorter& sorter, const Role& role) {
  return ComputeMaxShareInTreap(sorter, role.children.root());
}

bool HasPriorityVictims(const EvictionStore& evictions, const RoleMembership& membership,
                        int32_t priority) {
  const CandidateSet* candidates = evictions.FindPriorityCandidates(membership);
  return !membership.offers.empty() ||
         (candidates != nullptr && (*candidates->tasks.begin())->priority < priority);
}

VictimPolicy::VictimPolicy(const ClusterState& state, const EvictionStore& evictions,
                           PreemptionPolicy type, const AskGroup& group,
                           uint64_t first_new_sequence_number)
    : state_(state),
      type_(type),
      group_(group),
      role_(*group.membership->role),
      priority_((*group.asks.rbegin())->priority),
      first_new_sequence_number_(first_new_sequence_number),
      standings_(role_.path->depth + 1) {
  if (type == PreemptionPolicy::kGuarantee) {
    ComputeEntitlements();
  } else if (type == PreemptionPolicy::kFairShare) {
    ComputeShares();
  } else {
    applies_ = HasPriorityVictims(evictions, *group.membership, priority_);
    if (!applies_ || !HasPolicy(state.options, PreemptionPolicy::kFairShare)) return;
    for (const Role* role = &role_; role->parent() != nullptr; role = role->parent()) {
      initial_usages_.push_back(role->current_usage);
    }
  }
}

void VictimPolicy::ComputeEntitlements() {
  const ResourceVector& requested = group_.requested;
  NameSet guaranteed;
  for (const Role* role = &role_; role->parent() != nullptr; role = role->parent()) {
    for (const NamedAmount& guarantee : role->guarantees) {
      if (requested[guarantee.index()] > 0) guaranteed.push_back(guarantee.index());
    }
    if (guaranteed.empty()) continue;
    const ResourceVector entitlement = ComputeEntitlement(role_, *role->parent());
    Standing& standing = standings_[role->parent()->path->depth];
    for (const NameIndex name : guaranteed) {
      if (requested[name] <= entitlement[name]) {
        applies_ = standing.is_entitled = true;
      } else {
        standing.unentitled_names.push_back(name);
      }
    }
  }
}

void VictimPolicy::ComputeShares() {
  const ShareNode* branch = &role_.own_memberships;
  for (const Role* role = &role_; role != nullptr; branch = role, role = role->parent()) {
    const double share = ComputeProjectedShare(state_.sorter, *branch, group_.requested);
    standings_[role->path->depth].share = share;
    applies_ = applies_ || share < ComputeMaxChildShare(state_.sorter, *role);
  }
}

const Role& VictimPolicy::FindCommonAncestor(const Role& role) const {
  const Role* common = &role;
  while (!role_.Within(*common)) common = common->parent();
  return *common;
}

const ShareNode& VictimPolicy::FindBranch(const Role& role) const {
  const ShareNode* branch = &role.own_memberships;
  for (const Role* r = &role; !role_.Within(*r); r = r->parent()) branch = r;
  return *branch;
}

bool VictimPolicy::Covers(const RoleMembership& membership) const {
  return type_ == PreemptionPolicy::kPriority ? &membership == group_.membership
                                              : membership.role != &role_;
}

IneligibilityReason VictimPolicy::CheckEligible(const Task& task) const {
  using enum IneligibilityReason;
  const bool is_by_priority = type_ == PreemptionPolicy::kPriority;
  if (!Covers(*task.membership) || (is_by_priority && task.priority >= priority_) ||
      (task.gang != nullptr && task.gang == group_.head().gang)) {
    return kOutsidePolicy;
  }
  if (!is_by_priority && !task.is_preemptible) return kNotPreemptible;
  return IsProtected(task) || task.sequence_number >= first_new_sequence_number_ ? kProtected
                                                                                 : kNone;
}

const VictimPolicy::GangSummary& VictimPolicy::SummarizeGang(const Gang& gang) const {
  const auto [entry, is_new] = gangs_.try_emplace(&gang);
  GangSummary& summary = entry->second;
  if (!is_new) return summary;
  uint32_t non_loan_count = 0;
  for (Task* member : gang.running) {
    if (member->is_victim) continue;
    if (summary.reason == IneligibilityReason::kNone) summary.reason = CheckEligible(*member);
    if (summary.last == nullptr || ByEvictionOrder()(summary.last, member)) summary.last = member;
    if (!member->is_loan) ++non_loan_count;
  }
  summary.surplus_count = gang.HasMinimum() ? gang.live_count - gang.min_members : 0;
  summary.is_loan = non_loan_count < gang.live_count - summary.surplus_count;
  return summary;
}

bool VictimPolicy::MayTakeFrom(const Role& role, const NameSet& names,
                               const ResourceVector& removed) const {
  if (type_ == PreemptionPolicy::kPriority) return true;
  const Standing& standing = standings_[FindCommonAncestor(role).path->depth];
  if (type_ == PreemptionPolicy::kGuarantee) {
    return standing.is_entitled &&
           std::ranges::find_first_of(names, standing.unentitled_names) == names.end();
  }
  const ShareNode& branch = FindBranch(role);
  return standing.share < ComputeProjectedShare(state_.sorter, branch) &&
         standing.share <= ComputeProjectedShare(state_.sorter, branch, removed, -1);
}

bool VictimPolicy::RaisesUnmetGuarantee(
    absl::FunctionRef<ResourceVector(const Role&)> get_removed) const {
  const Role* role = &role_;
  ResourceVector increase;  // of the unmet guarantee of the previous role
  for (QuotaUsage usage : initial_usages_) {
    usage.consumed.Add(group_.requested);
    usage.consumed.Add(get_removed(*role), -1);
    usage.strict.of_children.Add(increase);
    increase = ComputeUnmetGuarantee(*role, usage, usage.strict.of_children);
    increase.Add(usage.strict.own, -1);
    bool has_risen = false;
    increase.ForEach([&](NameIndex, Amount amount) { has_risen = has_risen || amount > 0; });
    if (has_risen) return true;
    role = role->parent();
  }
  return false;
}

bool VictimPolicy::MayTakeHold(const Agent& agent) const {
  return std::ranges::all_of(agent.nominated_allocations, [&](const Assignment* nominated) {
    const AskGroup& holder = *nominated->ask->group;
    if (!nominated->blocks_agent || &holder == &group_ || type_ == PreemptionPolicy::kGuarantee) {
      return true;
    }
    if (!Covers(*holder.membership)) return false;
    if (type_ == PreemptionPolicy::kPriority) return holder.head().priority < priority_;
    const Role& role = *holder.membership->role;
    return standings_[FindCommonAncestor(role).path->depth].share <=
           ComputeProjectedShare(state_.sorter, FindBranch(role));
  });
}

}  // namespace allot
