// The metrics actor's shell.
#include <allot/metrics.h>

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>

#include "actors/metrics/metrics_store.h"

namespace allot {

caf::actor SpawnMetrics(caf::actor_system& system) {
  return system.spawn([](caf::event_based_actor* self) -> caf::behavior {
    InstallHandlers(*self);
    auto store = std::make_shared<metrics::MetricsStore>();
    const auto now = [self] {
      return std::chrono::floor<std::chrono::seconds>(self->clock().now().time_since_epoch());
    };
    return {
        [store, now](const Parcel<v1::Snapshot>& snapshot) { store->Apply(*snapshot, now()); },
        [store, now](const Parcel<v1::MetricsQuery>& query) {
          Parcel<v1::Metrics> metrics;
          store->Answer(*query, now(), metrics.edit());
          return metrics;
        },
    };
  });
}

}  // namespace allot
