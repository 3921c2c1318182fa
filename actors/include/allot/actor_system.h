// How allot's actors live in a CAF actor system.
//
// They exchange Parcel<v1::Request>, Parcel<v1::Reply>, Parcel<v1::Updates> and
// Parcel<v1::Snapshot>. A Reply is the result of the handler, so it reaches the callback of a
// request(), or the behavior of an actor that used send().
#pragma once

#include <allot/parcel.h>
#include <allot/protocol.pb.h>

#include <caf/actor_system_config.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/fwd.hpp>

// Parcels stay in their process: remote peers come through gRPC, not through CAF.
template <class Message>
struct caf::allowed_unsafe_message_type<allot::Parcel<Message>> : std::true_type {};

namespace allot {

// Settings for a system that runs allot: its workers share one queue, and sleep when it is empty.
// CAF's default, work stealing, polls.
class SystemConfig : public caf::actor_system_config {
 public:
  SystemConfig();
};

// Call it first in every actor. By CAF's defaults an unexpected message ends its sender, an error
// ends its receiver, and an exception leaves no trace. With these handlers the first two are logged
// and dropped (a request gets an error), and an exception is logged before it ends the actor.
void InstallHandlers(caf::scheduled_actor& self);

}  // namespace allot
