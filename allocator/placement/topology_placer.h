// Places a gang in the tightest domain of a topology level.
#pragma once

#include <absl/functional/function_ref.h>

#include "allocator/placement/placer.h"

namespace allot {

// Confines the members of `gang` to one domain, while it exists.
class ScopedDomainPin {
 public:
  ScopedDomainPin(Gang& gang, const DomainMap& domains, const Domain& domain)
      : topology_(*gang.topology),
        old_domains_(std::exchange(topology_.domains, &domains)),
        old_domain_(std::exchange(topology_.pinned_domain, &domain)) {}
  ScopedDomainPin(const ScopedDomainPin&) = delete;
  ScopedDomainPin& operator=(const ScopedDomainPin&) = delete;
  ~ScopedDomainPin() {
    topology_.domains = old_domains_;
    topology_.pinned_domain = old_domain_;
  }

 private:
  GangTopology& topology_;
  const DomainMap* const old_domains_;
  const Domain* const old_domain_;
};

// Whether the placement of `ask`'s gang must go through TopologyPlacer.
inline bool NeedsTopologySearch(const Task& ask) {
  return ask.gang != nullptr && ask.gang->topology &&
         ask.gang->topology->pinned_domain == nullptr && ask.group->is_atomic;
}

class TopologyPlacer {
 public:
  using Members = std::span<Task* const>;  // of one gang, the largest first
  struct DomainCapacity {
    const Domain* domain = nullptr;
    int64_t capacity = 0;  // in copies of the largest member
  };

  TopologyPlacer(const ClusterState& state, UsageTracker& usage, Placer& placer)
      : state_(state), usage_(usage), placer_(placer) {}

  // Returns an empty plan if the gang fits no domain of its required level. `search` plans the gang
  // without regard to topology, and is called for the cases that filling domains in order misses.
  PlacementPlan Plan(Members members, bool may_borrow, absl::FunctionRef<PlacementPlan()> search);
  // The domain of the gang's required level that holds the most members, and their number.
  DomainCapacity FindLargestDomain(Members members, bool may_borrow);

 private:
  class DomainFiller;
  struct CachedCopies {
    uint64_t agent_version = 0;
    int32_t count = 0;
  };

  // Fills copies_ and slots_ for `ask`.
  void ComputeCapacities(const Task& ask);
  // Assigns as many members as it can to `agents`, which it divides by `level`.
  PlacementPlan FillDomain(Members members, bool may_borrow, std::span<Agent* const> agents,
                           size_t level) const;
  // The domains of `level` in which the gang may be, by ascending capacity.
  std::vector<DomainCapacity> ListDomains(const Gang& gang, size_t level) const;
  PlacementPlan PlanOnLevel(Members members, bool may_borrow, size_t level,
                            absl::FunctionRef<PlacementPlan()> search);

  const ClusterState& state_;
  UsageTracker& usage_;
  Placer& placer_;
  std::vector<uint32_t> slots_;  // of the agents that fit the largest member
  std::vector<int32_t> copies_;  // by slot
  // The copies of the last class and role, before domain rules apply.
  uint64_t cached_class_serial_ = 0;
  uint64_t cached_role_serial_ = 0;
  std::vector<CachedCopies> cached_copies_;
};

}  // namespace allot
