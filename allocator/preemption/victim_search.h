// Plans one preemption: it tries each policy, each topology domain, and the nominations of the
// ask's own lower priorities.
#pragma once

#include "allocator/placement/placers.h"
#include "allocator/preemption/retry_filter.h"
#include "allocator/preemption/unit_victim_search.h"
#include "allocator/store/stores.h"

namespace allot {

// It holds a ScopedProjection. Plans may be applied while it exists, but no task may end.
class VictimSearch {
 public:
  // Tasks with `first_new_sequence_number` or a higher one started in this cycle.
  VictimSearch(const ClusterState& state, Accounting& accounting, const Stores& stores,
               Placers& placers, uint64_t first_new_sequence_number)
      : state_(state),
        accounting_(accounting),
        stores_(stores),
        placers_(placers),
        first_new_sequence_number_(first_new_sequence_number),
        projection_(state, accounting.usage) {}

  ScopedProjection& projection() { return projection_; }
  VictimPolicy CreatePolicy(PreemptionPolicy type, const AskGroup& group) const {
    return {state_, stores_.evictions, type, group, first_new_sequence_number_};
  }

  // If it finds no plan, it sets the fields of `failure` that give the cause.
  PreemptionPlan FindPlan(const PlacementUnit& unit, const SearchScope& scope,
                          PreemptionFailure& failure);

 private:
  using RoleSets = absl::node_hash_map<const Role*, CandidateSet>;

  bool FitsEmptyAgent(const Task& ask);
  PreemptionPlan TryPolicies(const PlacementUnit& unit, const SearchScope& scope,
                             PreemptionFailure& failure);
  PreemptionPlan TryPolicy(const VictimPolicy& policy, const PlacementUnit& unit,
                           const SearchScope& scope, PreemptionFailure& failure);
  CandidateSources ListSources(const VictimPolicy& policy, const RoleMembership& membership);
  // Groups the eligible tasks of `agents` in `sets`, and appends those to `sources`.
  static void AddAgentSources(const VictimPolicy& policy, std::span<Agent* const> agents,
                              RoleSets& sets, CandidateSources& sources);

  const ClusterState& state_;
  Accounting& accounting_;
  const Stores& stores_;
  Placers& placers_;
  const uint64_t first_new_sequence_number_;
  ScopedProjection projection_;
  std::optional<std::vector<Agent*>> agents_with_offers_;
  // By the serials of an ask's class and, if it has reservations, of its role.
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, bool> fits_empty_agent_;
  // By the ask's role membership, class, rules and priority, and by policy.
  absl::flat_hash_map<std::tuple<const RoleMembership*, const AskClass*, const TaskRules*, int32_t,
                                 PreemptionPolicy>,
                      SearchProgress>
      progress_;
};

}  // namespace allot
