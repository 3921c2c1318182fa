// Tracks which agents are registered, so that a restarted master can wait for exactly those.
#pragma once

#include "actors/facade/event_table.h"

namespace allot::facade {

EventTranslator TranslateAwaitAgents;
EventTranslator TranslateResume;

// `request`, if not null, is answered once the registration is saved.
void MarkAgentRegistered(FacadeContext& context, const std::string& id, PendingRequest* request);
void UnregisterAgent(FacadeContext& context, const std::string& id);
// Ends the wait if it is complete or has timed out, and tells the allocator of any change. Call it
// after the events that restore the tasks of the agents that have registered.
void UpdateRejoinState(FacadeContext& context);

}  // namespace allot::facade
