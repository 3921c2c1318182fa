// The actor that answers questions about an allocator without disturbing it.
#pragma once

#include <allot/actor_system.h>
#include <allot/metrics.pb.h>

#include <caf/actor.hpp>

namespace allot {

// The actor takes an allocator's Parcel<v1::Snapshot>s, and answers each Parcel<v1::MetricsQuery>,
// from anyone, with a Parcel<v1::Metrics>. It ends when nobody holds its address.
caf::actor SpawnMetrics(caf::actor_system& system);

}  // namespace allot
