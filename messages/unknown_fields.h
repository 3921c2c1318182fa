// Rejects fields of a newer protocol version, which would otherwise be ignored: a master that
// dropped an unknown constraint would place the task anywhere.
#pragma once

#include <absl/status/status.h>
#include <allot/protocol.pb.h>

namespace allot {

// Returns kInvalidArgument if the event has an unknown field at any depth. A Resource is exempt,
// since Mesos defines fields that allot does not use.
absl::Status CheckKnownFields(const v1::Event& event);
// Checks only the request's own fields, not its events.
absl::Status CheckKnownRequestFields(const v1::Request& request);

}  // namespace allot
