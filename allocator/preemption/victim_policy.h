// The three preemption policies: whether one applies to an ask, and which victims it allows.
#pragma once

#include <absl/container/node_hash_map.h>

#include "allocator/store/eviction_store.h"

namespace allot {

// In the order in which they are tried.
inline constexpr std::array kPreemptionPolicies = {
    PreemptionPolicy::kGuarantee, PreemptionPolicy::kPriority, PreemptionPolicy::kFairShare};

using NameSet = absl::InlinedVector<NameIndex, 4>;  // sorted

// The share / weight of `node` with its nominated asks, without its recent victims, and with
// `change` added `sign` times.
double ComputeProjectedShare(const ShareSorter& sorter, const ShareNode& node,
                             const ResourceVector& change = {}, int sign = 1);
// The largest such share among the children of `role` in the fair order.
double ComputeMaxChildShare(const ShareSorter& sorter, const Role& role);

enum class IneligibilityReason : uint8_t {
  kNone,
  kNotPreemptible,
  kProtected,      // it started in this cycle or within `min_runtime`, or refused an eviction
  kOutsidePolicy,  // its role, framework or priority is not one that the policy takes from
  kGuarantee,      // its role would fall below its guarantee
};

// One policy, for one ask or gang. Create it within a ScopedProjection.
class VictimPolicy {
 public:
  // The live members of a running gang.
  struct GangSummary {
    IneligibilityReason reason = IneligibilityReason::kNone;  // for evicting all of them
    Task* last = nullptr;                                     // in eviction order
    bool is_loan = false;
    uint32_t surplus_count = 0;  // this many may go singly
  };

  // Tasks with `first_new_sequence_number` or a higher one started in this cycle.
  VictimPolicy(const ClusterState& state, const EvictionStore& evictions, PreemptionPolicy type,
               const AskGroup& group, uint64_t first_new_sequence_number);

  PreemptionPolicy type() const { return type_; }
  // Whether the ask meets the policy's condition, against some role and on some agent.
  bool Applies() const { return applies_; }

  // The lowest role above both the ask's role and `role`.
  const Role& FindCommonAncestor(const Role& role) const;
  // Whether the policy takes from `membership` at all, whatever the shares and the guarantees.
  bool Covers(const RoleMembership& membership) const;
  // The conditions that no other victim affects. It never returns kGuarantee.
  IneligibilityReason CheckEligible(const Task& task) const;
  const GangSummary& SummarizeGang(const Gang& gang) const;

  // Whether the ask's entitlement or share allows victims in `role`, if it is short of `names`.
  // `removed` is what the victims take from FindBranch(role).
  bool MayTakeFrom(const Role& role, const NameSet& names, const ResourceVector& removed) const;
  // The child of the common ancestor, in the fair order, that contains the members of `role`.
  const ShareNode& FindBranch(const Role& role) const;
  // For the priority policy. get_removed(role) is what the victims take from that role's usage.
  bool RaisesUnmetGuarantee(absl::FunctionRef<ResourceVector(const Role&)> get_removed) const;
  // Whether the ask may end the hold on `agent`, if there is one, although it evicts nothing.
  bool MayTakeHold(const Agent& agent) const;

 private:
  // The ask's position under one ancestor of its role, or under the role itself.
  struct Standing {
    bool is_entitled = false;  // in some name that it requests
    NameSet unentitled_names;  // guaranteed, but requested beyond the entitlement
    double share = 0;          // of its branch, with the ask placed
  };

  void ComputeEntitlements();
  void ComputeShares();

  const ClusterState& state_;
  const PreemptionPolicy type_;
  const AskGroup& group_;
  const Role& role_;
  const int32_t priority_;  // the lowest in a gang
  const uint64_t first_new_sequence_number_;
  bool applies_ = false;
  absl::InlinedVector<Standing, 3> standings_;  // by depth
  // Of the role and its ancestors, if RaisesUnmetGuarantee() applies.
  std::vector<QuotaUsage> initial_usages_;
  mutable absl::node_hash_map<const Gang*, GangSummary> gangs_;
};

// Whether `membership` has a task below `priority`, or an offer, for the priority policy to take.
bool HasPriorityVictims(const EvictionStore& evictions, const RoleMembership& membership,
                        int32_t priority);

}  // namespace allot
