// A whole master: the facade, with an allocator actor and a metrics actor behind it.
#pragma once

#include <absl/status/statusor.h>
#include <allot/actor_system.h>
#include <allot/master_options.h>
#include <allot/metrics.h>

#include <caf/actor.hpp>

namespace allot {

struct Master {
  // The one address for schedulers, agents and operators. It answers each Parcel<v1::Request> with
  // a Parcel<v1::Reply>, in the order sent unless it is BUSY, and sends schedulers and agents their
  // Parcel<v1::Updates>. master.proto says who may send what.
  //
  // A peer is the actor that sent Subscribe or RegisterAgent, and is disconnected when that actor
  // ends. Frameworks and agents that an operator adds need no actor: such a framework can ask, and
  // is suppressed at its first offer, and a task on such an agent ends as soon as it is killed.
  //
  // An exit message ends it and the allocator. If the allocator ends first, the facade refuses what
  // is waiting as INTERNAL, and ends with the same reason.
  //
  // It stores nothing, unless RestoreMaster() from <allot/state_directory.h> gives it a directory.
  caf::actor facade;
  caf::actor allocator;       // to monitor: only the facade may send it events
  caf::actor metrics;         // see <allot/metrics.h>
  Options allocator_options;  // as passed to SpawnMaster()
};

// Fails for invalid options. If allocator.first_offer_id is left at 1, offer ids start from the
// wall clock, so that they don't repeat those of an earlier master.
absl::StatusOr<Master> SpawnMaster(caf::actor_system& system, MasterOptions options = {});

}  // namespace allot
