// How an actor becomes the scheduler of a framework or an agent, and how that session ends.
//
// A join is translated to one event that the allocator refuses if the join is invalid. Only when
// that has been applied does the sender take over; any further events start the next batch.
#pragma once

#include "actors/facade/event_table.h"

namespace allot::facade {

EventTranslator TranslateSubscribe;
EventTranslator TranslateRegisterAgent;
ResultHandler BindScheduler;
ResultHandler BindAgent;
ResultHandler CancelJoin;

// Compares the tasks that a known agent reports with the registry. `source` is its RegisterAgent.
void ReconcileAgent(FacadeContext& context, const EventSource& source);

// Sends a Dismissal to `peer`, unless it is kInvalidPeerId, and sets it to that.
void RevokeSession(FacadeContext& context, PeerId& peer, v1::Dismissal::Reason reason);
void HandlePeerDisconnect(FacadeContext& context, PeerId id);

}  // namespace allot::facade
