// Finds the cheapest victims that make one ask fit, one agent at a time.
#pragma once

#include "allocator/preemption/subset_search.h"

namespace allot {

// The collaborators of a search for victims under one policy.
struct VictimSearchContext {
  const ClusterState& state;
  Accounting& accounting;
  Placer& placer;
  ScopedProjection& projection;
  const VictimPolicy& policy;
  VictimSet& victims;
};

class AgentVictimSearch {
 public:
  // The members of a gang that have been assigned so far.
  struct PartialPlan {
    NameSet short_names;
    absl::flat_hash_map<const Agent*, ResourceVector> assigned;
  };

  // `quota_candidates` are on any agent, and count against the ask's quota bounds.
  AgentVictimSearch(const VictimSearchContext& context, Task& ask, const PartialPlan& plan,
                    std::span<const PreemptionCandidate> quota_candidates)
      : context_(context), ask_(ask), plan_(plan), quota_candidates_(quota_candidates) {}

  const std::optional<VictimChoice>& best() const { return best_; }
  // From now on, only tasks of `role` are victims, and the role's share is not part of the cost.
  void RestrictToRole(const Role& role);
  // Replaces best() if `agent` has a cheaper set.
  void Search(Agent& agent, bool offers_only = false);

 private:
  void ListCandidates(Agent& agent, bool offers_only);
  ResourceVector ComputeFreed(const PreemptionCandidate& candidate, const Agent& agent) const;
  // None if all candidates together are insufficient.
  std::optional<PreemptionCost> ComputeLowerBound(const Agent& agent,
                                                  ResourceVector shortfall) const;

  const VictimSearchContext& context_;
  Task& ask_;
  const PartialPlan& plan_;
  const std::span<const PreemptionCandidate> quota_candidates_;
  const Role* only_role_ = nullptr;
  int64_t improvement_trial_count_ = 0;
  std::vector<PreemptionCandidate> candidates_;
  std::vector<SubsetSearch::Item> pool_;
  std::optional<VictimChoice> best_;
};

}  // namespace allot
