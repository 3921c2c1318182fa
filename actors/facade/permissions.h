// Checks that a sender may send an event.
#pragma once

#include <absl/status/statusor.h>

#include "actors/facade/context.h"

namespace allot::facade {

// Returns `event`, or a copy in the next batch with the sender's own id filled in.
absl::StatusOr<const v1::Event*> AuthorizeEvent(FacadeContext& context,
                                                const PendingRequest& request,
                                                const v1::Event& event);

// Values for EventDescriptor::authorize.
absl::Status AuthorizeOffers(FacadeContext& context, const Peer& peer, const v1::Event& event);
absl::Status AuthorizeAsk(FacadeContext& context, const Peer& peer, const v1::Event& event);
absl::Status AuthorizeResize(FacadeContext& context, const Peer& peer, const v1::Event& event);
absl::Status AuthorizeRequeue(FacadeContext& context, const Peer& peer, const v1::Event& event);
absl::Status AuthorizeTaskEnded(FacadeContext& context, const Peer& peer, const v1::Event& event);

}  // namespace allot::facade
