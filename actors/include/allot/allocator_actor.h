// The actor that owns an Allocator.
#pragma once

#include <absl/status/statusor.h>
#include <allot/actor_system.h>
#include <allot/allocator_actor_options.h>

#include <caf/actor.hpp>

namespace allot {

// The actor answers each Parcel<v1::Request>, from anyone, with a Parcel<v1::Reply>, and trusts its
// senders to act for any framework or agent. No request can crash it.
//
// `subscriber` gets a Parcel<v1::Updates> for each event that causes any, ahead of the Reply, and
// for each run: an automatic run sends one only if it did something. The requests that wait in the
// mailbox lead to one run, not one each.
//
// `metrics`, if there is one, gets a Parcel<v1::Snapshot> at the start and after changes.
//
// The actor ends when its subscriber does, or on an exit message. Fails for invalid options.
absl::StatusOr<caf::actor> SpawnAllocator(caf::actor_system& system,
                                          const AllocatorActorOptions& options,
                                          caf::actor subscriber, caf::actor metrics = {});

}  // namespace allot
