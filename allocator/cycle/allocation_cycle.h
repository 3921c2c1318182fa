// The order of the phases of an allocation cycle.
#pragma once

#include "allocator/cycle/full_class_cache.h"
#include "allocator/holds/hold_scheduler.h"
#include "allocator/offers/offer_generator.h"
#include "allocator/preemption/preemptor.h"

namespace allot {

class AllocationCycle {
 public:
  AllocationCycle(ClusterState& state, Accounting& accounting, Stores& stores, Placers& placers,
                  HoldServices& holds)
      : state_(state),
        accounting_(accounting),
        stores_(stores),
        placers_(placers),
        holds_(holds),
        full_classes_(state, stores.pending, placers.single),
        offer_rule_(state, accounting, stores.reservations),
        offers_(state, offer_rule_, stores.offers, stores.reservations),
        preemptor_(state, accounting, stores, placers) {}

  // Returns at once if nothing has changed since the previous cycle began.
  void Run();

 private:
  // Places the asks that outrank a hold of their own role membership, and need its agents.
  void PlaceOnOwnHolds();
  void RepairGangs();
  void RunGrantLoop(Pass pass);

  ClusterState& state_;
  Accounting& accounting_;
  Stores& stores_;
  Placers& placers_;
  HoldServices& holds_;
  FullClassCache full_classes_;
  const OfferRule offer_rule_;
  OfferGenerator offers_;
  Preemptor preemptor_;
};

}  // namespace allot
