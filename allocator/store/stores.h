#pragma once

#include "allocator/store/filter_store.h"
#include "allocator/store/offer_store.h"
#include "allocator/store/task_store.h"

namespace allot {

// The stores, which make every lasting change to allocations, and the effects that they emit.
struct Stores {
  Stores(ClusterState& state, UsageTracker& usage)
      : filters(state),
        maintenance(state),
        timeline(state),
        reservations(state, timeline),
        pending(state, usage),
        evictions(state, usage),
        nominations(state, usage, pending, reservations, effects),
        gangs(pending, nominations),
        offers(state.options.first_offer_id, usage, nominations, maintenance, effects),
        tasks(state, usage, pending, nominations, maintenance, timeline, evictions, gangs,
              effects) {}

  // The earliest time at which Expire() changes something, or kNever.
  Time GetNextDeadline() const {
    return std::min({filters.next_deadline(), maintenance.next_deadline(), pending.next_deadline(),
                     timeline.next_deadline(), reservations.next_deadline(),
                     evictions.next_deadline()});
  }
  // Processes the deadlines up to ClusterState::now.
  void Expire() {
    filters.Expire();
    maintenance.Expire();
    timeline.Expire();
    reservations.Expire();
    evictions.Expire();
    nominations.Expire();
  }

  Effects effects;
  FilterStore filters;
  MaintenanceStore maintenance;
  TaskTimeline timeline;
  ReservationStore reservations;
  PendingQueue pending;
  EvictionStore evictions;
  NominationStore nominations;
  GangStore gangs;
  OfferStore offers;
  TaskStore tasks;
};

}  // namespace allot
