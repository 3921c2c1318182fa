// Handlers of the events that add, change and remove agents.
#pragma once

#include "actors/facade/event_table.h"

namespace allot::facade {

EventTranslator TranslateAddAgent;
EventTranslator TranslateTotalChange;  // UpdateAgent, GrowAgent and Operate
EventTranslator TranslateRemoveAgent;
ResultHandler OnAgentAdded;
ResultHandler OnAgentUpdated;
ResultHandler OnAgentRemoved;

// Returns the hostname as AgentRecord stores it.
std::string GetDistinctHostname(const v1::AddAgent& agent);
// An agent stores its own total, so that its reservations and volumes survive a master. The answer
// to this query goes to OnAgentTotals(), which sends the total to the agent.
void QueryAgentTotal(FacadeContext& context, const std::string& id);
void OnAgentTotals(FacadeContext& context, const v1::AgentPage& page);
void RemoveExpiredAgents(FacadeContext& context);

}  // namespace allot::facade
