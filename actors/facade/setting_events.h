// Handlers of operators' settings, which are saved if the master has a state store.
#pragma once

#include "actors/facade/event_table.h"

namespace allot::facade {

EventTranslator TranslateSetting;
EventTranslator TranslateAgentSetting;          // SetAgentActive and SetMaintenance
EventTranslator TranslateRestoredAgentSetting;  // the same, for an agent that may be unknown
// These two ignore the events that the facade itself created.
ResultHandler SaveSetting;
ResultHandler StoreAgentSetting;

// Whether the allocator does not have the agent, but the master awaits it or has settings for it.
bool IsAgentAbsent(const FacadeContext& context, const std::string& id);
bool IsAgentDeactivated(const FacadeContext& context, const std::string& id);
// Appends the stored settings of an agent that the next batch adds.
void ReapplyAgentSettings(FacadeContext& context, const std::string& id);

}  // namespace allot::facade
