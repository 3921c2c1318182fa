// Maintains the backfill reservation, and places other asks so that they do not delay it.
#pragma once

#include "allocator/holds/reservation_planner.h"
#include "allocator/store/stores.h"

namespace allot {

class Backfiller {
 public:
  struct BackfillPlan {
    PlacementPlan assignments;  // empty if the group does not fit, or would delay the reservation
    AsksByAgent witness_changes;
  };

  Backfiller(ClusterState& state, Accounting& accounting, Stores& stores, Placers& placers)
      : state_(state),
        stores_(stores),
        placers_(placers),
        planner_(state, accounting, placers, stores.timeline) {}

  // Places the reserved group if it is overdue and fits. Otherwise brings the reservation up to
  // date. Call it before the grant loops.
  void UpdateReservation();
  // The plan with which UpdateReservation() would place the reserved group, or an empty one.
  PlacementPlan PlanReserved();
  // Replaces the reservation with one for `group`. Returns false if no start time is known.
  bool Reserve(AskGroup& group, TimeBasis basis, bool is_overdue);

  // Whether a placement of `group` must leave room for the reservation. `serves_guarantee` is true
  // in the first pass.
  bool IsConstrained(const AskGroup& group, bool serves_guarantee) const {
    return stores_.reservations.get() != nullptr && !EndsInTime(group) &&
           !Overrides(group, serves_guarantee);
  }
  BackfillPlan Plan(const PlacementUnit& unit, bool serves_guarantee);
  // Starts the tasks of a nonempty `plan`.
  void Place(const BackfillPlan& plan, bool serves_guarantee);

 private:
  // Both require a reservation.
  bool EndsInTime(const AskGroup& group) const;
  bool Overrides(const AskGroup& group, bool serves_guarantee) const;
  BackfillPlan CheckPlan(PlacementPlan assignments, bool serves_guarantee);
  void SetReservation(BackfillReservation reservation, bool is_overdue);

  ClusterState& state_;
  Stores& stores_;
  Placers& placers_;
  ReservationPlanner planner_;
};

}  // namespace allot
