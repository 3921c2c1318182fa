// Turns senders' events and expired timers into events of the next batch. Call these functions only
// while no batch is in flight, because they rely on the registry.
#pragma once

#include "actors/facade/context.h"

namespace allot::facade {

// Whether the sender's next event must wait for the next batch. A null `event` is its
// disconnection.
bool MustWaitForNextBatch(const FacadeContext& context, PeerId sender, const v1::Event* event);
// Translates the remaining events in order. Returns false at one that must wait.
bool TranslateRequest(FacadeContext& context, PendingRequest& request);
void TranslateTimeouts(FacadeContext& context);
// The earliest time at which TranslateTimeouts() has work, or kNever.
Time GetNextTimeout(const FacadeContext& context);

}  // namespace allot::facade
