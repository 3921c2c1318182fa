// Plans the placement of a gang, or of a single ask as a gang of one. It commits nothing.
#pragma once

#include "allocator/placement/gang_search.h"
#include "allocator/placement/topology_placer.h"

namespace allot {

// The asks that are placed together, the largest first.
using PlacementUnit = absl::InlinedVector<Task*, 1>;

class GangPlacer {
 public:
  GangPlacer(const ClusterState& state, Accounting& accounting, Placer& placer)
      : state_(state),
        quota_(accounting.quota),
        usage_(accounting.usage),
        placer_(placer),
        topology_(state, accounting.usage, placer) {}

  TopologyPlacer& topology() { return topology_; }

  // The asks of `ask`'s group if that is atomic, and otherwise `ask` alone.
  PlacementUnit GetPlacementUnit(Task& ask) const;

  // The plan for `unit`. It may use its own nomination, and borrow if its asks may. Surplus members
  // of an elastic gang may replace asks of `unit` that do not fit.
  PlacementPlan Plan(const PlacementUnit& unit);
  // Whether Plan() would succeed for the next placement of `group`. A gang that did not fit is not
  // planned again until something has changed that could help it.
  bool IsPlaceable(AskGroup& group);
  // Assigns each ask to its best agent. If that fails, it tries the agents of `fallback`, and then
  // searches. If one ask is a loan, all are.
  PlacementPlan AssignAll(const PlacementUnit& unit, std::span<const Assignment> fallback,
                          bool may_borrow);

 private:
  void SortForAssignment(PlacementUnit& unit) const;
  void SortLargestFirst(PlacementUnit& unit) const;
  bool IsWithinQuota(const AskGroup& group) const;
  bool IsGangPlaceable(AskGroup& group);
  // False if fewer than `count` asks of `ask_class` fit the cluster together.
  bool MayFitCopies(AskClass& ask_class, int64_t count);
  // Whether a change since the failure in `history` may have made `group` fit.
  bool MayFitSinceFailure(const AskGroup& group, const PlacementHistory& history) const;

  // Tries other sets of an elastic gang's asks than the first ones, starting with the smallest.
  PlacementPlan AssignOtherMembers(const Gang& gang);
  // AssignAll(), without a choice of topology domain.
  PlacementPlan AssignAnywhere(const PlacementUnit& unit, std::span<const Assignment> fallback,
                               bool may_borrow);
  // Calls assign(index, mode) for each ask, with the earlier assignments assumed.
  template <class Assign>
  PlacementPlan AssignInOrder(const PlacementUnit& unit, bool may_borrow, Assign assign);

  const ClusterState& state_;
  const QuotaChecker& quota_;
  UsageTracker& usage_;
  Placer& placer_;
  TopologyPlacer topology_;
};

// The largest fraction of the cluster among `amounts`.
double ComputeClusterShare(const ClusterState& state, const ResourceVector& amounts);

}  // namespace allot
