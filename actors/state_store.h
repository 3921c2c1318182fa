// The messages between the facade and the actor that stores its state.
#pragma once

#include <absl/status/status.h>

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/atom.hpp>
#include <vector>

#include "actors/facade/state_change.h"

namespace allot {

// (AttachStoreAtom, store) to the facade is answered with false if it already has a store.
using AttachStoreAtom = caf::atom_constant<caf::atom("attach")>;
// (DetachStoreAtom, store) to the facade stops its writes to that store.
using DetachStoreAtom = caf::atom_constant<caf::atom("detach")>;

// A request to the store. If a write fails, the store includes its changes in the next one.
struct StateWrite {
  std::vector<StateChange> changes;
};

struct StateWriteResult {
  absl::Status status;
};

}  // namespace allot

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(allot::StateWrite)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(allot::StateWriteResult)
