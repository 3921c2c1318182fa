// Starts nominated preemptors when their capacity is free.
#pragma once

#include "allocator/placement/placers.h"
#include "allocator/store/stores.h"

namespace allot {

class NomineePlacer {
 public:
  // A placement on capacity that is nominated to lower priorities of the same role membership.
  struct Displacement {
    PlacementPlan assignments;  // empty if there is none
    std::vector<AskGroup*> displaced;
  };

  NomineePlacer(const ClusterState& state, Accounting& accounting, Stores& stores, Placers& placers)
      : state_(state), accounting_(accounting), stores_(stores), placers_(placers) {}

  // Places the asks that fit only by such a displacement.
  void PlaceOnOwnNominations();
  // Places the preemptors whose capacity is free, and removes nominations that cannot be satisfied.
  void PlaceReady();

  // Whether one of those two would place `group`.
  bool IsReady(AskGroup& group);
  // The test for a preemptor whose victims have ended. It ignores other nominations, and headroom,
  // which the preemptor used when it was nominated.
  bool IsNominationSatisfiable(std::span<const Assignment> assignments) const;

 private:
  bool MayDisplace(AskGroup& group);
  Displacement PlanDisplacement(AskGroup& group);
  PlacementPlan PlanNominated(AskGroup& group);
  void AwaitOtherVictims(AskGroup& group);

  const ClusterState& state_;
  Accounting& accounting_;
  Stores& stores_;
  Placers& placers_;
};

}  // namespace allot
