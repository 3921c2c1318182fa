// Projects the cluster to a future time, at which the tasks that end by then are gone. It commits
// nothing.
#pragma once

#include "allocator/placement/placers.h"
#include "allocator/store/reservation_store.h"

namespace allot {

class ReservationPlanner {
 public:
  ReservationPlanner(const ClusterState& state, Accounting& accounting, Placers& placers,
                     const TaskTimeline& timeline)
      : state_(state), accounting_(accounting), placers_(placers), timeline_(timeline) {}

  // A reservation for the earliest time at which the next placement of `group` fits. None if the
  // tasks with known end times do not free enough. `hint` is an earlier witness, or empty.
  std::optional<BackfillReservation> Plan(AskGroup& group, TimeBasis basis,
                                          const AsksByAgent& hint);
  // Recomputes `reservation.quota_slack`.
  void UpdateQuotaSlack(BackfillReservation& reservation);

  // The changes to the witness after which the reserved group still fits at its start time beside
  // `plan`, or none if it does not. It ignores quota, and prunes `reservation.spare_slots`.
  std::optional<AsksByAgent> FitBeside(BackfillReservation& reservation, const PlacementPlan& plan);

  // Whether the cluster's free amounts add up to the request of `group`. A necessary condition.
  bool HasAggregateCapacity(const AskGroup& group) const;
  // `witness`, in the form of a fallback for GangPlacer. Empty if one of its agents is gone.
  std::vector<Assignment> ToFallback(const AsksByAgent& witness) const;

 private:
  class WitnessRepair;

  void ExcludeEndingTasks(const BackfillReservation& reservation, Transaction& transaction) const;

  const ClusterState& state_;
  Accounting& accounting_;
  Placers& placers_;
  const TaskTimeline& timeline_;
};

}  // namespace allot
