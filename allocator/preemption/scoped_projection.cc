#include "allocator/preemption/scoped_projection.h"

namespace allot {

ScopedProjection::ScopedProjection(const ClusterState& state, UsageTracker& usage)
    : state_(state), usage_(usage) {
  usage_.departures_.SetProjected(true);
}

ScopedProjection::~ScopedProjection() {
  usage_.departures_.SetProjected(false);
  for (Agent* agent : projected_agents_) SetDepartingExcluded(*agent, false);
}

void ScopedProjection::SetDepartingExcluded(Agent& agent, bool is_excluded) {
  const auto set_excluded = [&](Allocation* allocation) {
    if (allocation->is_departing) usage_.SetExcluded(*allocation, is_excluded);
  };
  std::ranges::for_each(agent.tasks, set_excluded);
  std::ranges::for_each(agent.nominated_allocations, set_excluded);
}

void ScopedProjection::ProjectFittingAgents(const Task& ask, size_t count,
                                            AgentIndex::Predicate accept) {
  std::vector<Agent*> agents;
  for (const DepartureTracker::AgentEntry& entry : usage_.departures().agents()) {
    if (entry.projected_free.Covers(ask.request().amounts)) agents.push_back(entry.agent);
  }
  // The order of the entries depends on earlier projections, which a query may have made.
  std::ranges::sort(agents, {}, &Agent::slot);
  for (Agent* agent : agents) {
    if (!Fits(state_, FitQuery::ForAsk(ask, CapacityView::kTotal), *agent)) continue;
    Project(*agent);
    if (Fits(state_, FitQuery::ForAsk(ask), *agent) && accept(*agent) && --count == 0) return;
  }
}

}  // namespace allot
