// Decides, without a search, whether a group should search for victims, and where.
#pragma once

#include <absl/container/node_hash_map.h>

#include "allocator/accounting/accounting.h"
#include "allocator/preemption/victim_policy.h"

namespace allot {

inline uint8_t GetPolicyBit(PreemptionPolicy policy) { return 1U << static_cast<unsigned>(policy); }

struct SearchScope {
  uint8_t policy_bits = 0;
  bool is_full = true;
  // Otherwise, a set that works now has a task on one of these agents, or below one of these
  // top-level roles: see GetBranchIndex().
  std::vector<Agent*> agents;
  std::vector<uint32_t> branches;  // sorted
};

// Use it for one pass over the groups, outside a ScopedProjection and without changes in between.
class RetryFilter {
 public:
  RetryFilter(const ClusterState& state, const Accounting& accounting,
              const EvictionStore& evictions);

  // Whether some policy may apply to some ask of `membership`. Call it before FindScope() for the
  // membership's groups.
  bool SelectMembership(const RoleMembership& membership);
  // None if no policy applies to `group`, or if nothing that could help it has changed since its
  // last search failed.
  std::optional<SearchScope> FindScope(AskGroup& group);
  // The part of the group's request that is within its quota.
  ResourceVector ComputeAllowed(const AskGroup& group) const;

 private:
  // The changes from one position of the log on.
  struct ChangeSummary {
    std::vector<Agent*> agents;
    std::vector<uint32_t> branches;
    std::vector<uint32_t> released_branches;
    bool has_acquire = false;
    bool has_configure = false;
  };

  uint8_t GetPolicyBits(const AskGroup& group);
  bool MayBeEntitled(const AskGroup& group) const;
  bool IsBelowSomeSibling(const AskGroup& group);
  const ChangeSummary& SummarizeChanges(ChangeLog::Position position);
  // Returns false if the search would fail again. Otherwise it may narrow `scope`.
  bool MaySucceed(const AskGroup& group, PreemptionFailure& failure, SearchScope& scope);

  const ClusterState& state_;
  const Accounting& accounting_;
  const EvictionStore& evictions_;
  uint8_t enabled_bits_ = 0;
  // Upper bounds for the selected membership: as it is, and without its own nominations.
  ResourceVector entitlement_;
  ResourceVector max_entitlement_;
  absl::flat_hash_map<const Role*, double> max_child_shares_;
  absl::node_hash_map<ChangeLog::Position, ChangeSummary> summaries_;
};

}  // namespace allot
