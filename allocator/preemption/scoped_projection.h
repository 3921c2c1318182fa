#pragma once

#include "allocator/placement/placer.h"

namespace allot {

// While it exists, quota usage shows the cluster without its departing allocations: recent victims,
// and holds. An agent's free resources do so once Project() has been called for it, so the cost is
// in proportion to the agents that are examined. Unlike a Transaction it keeps no log, so stores
// may make lasting changes meanwhile.
class ScopedProjection {
 public:
  ScopedProjection(const ClusterState& state, UsageTracker& usage);
  ScopedProjection(const ScopedProjection&) = delete;
  ScopedProjection& operator=(const ScopedProjection&) = delete;
  ~ScopedProjection();

  void Project(Agent& agent) {
    if (agent.departure_index == IndexedSetHook::kNone) return;
    SetDepartingExcluded(agent, true);
    projected_agents_.push_back(&agent);
  }
  // Projects agents until `count` more of them fit `ask` and satisfy `accept`, or none is left.
  void ProjectFittingAgents(const Task& ask, size_t count, AgentIndex::Predicate accept);

  // For a tentative victim. The caller must include it again.
  void SetExcluded(Allocation& allocation, bool is_excluded) {
    usage_.SetExcluded(allocation, is_excluded);
  }

 private:
  void SetDepartingExcluded(Agent& agent, bool is_excluded);

  const ClusterState& state_;
  UsageTracker& usage_;
  std::vector<Agent*> projected_agents_;
};

}  // namespace allot
