// Handlers of the events that add, change and remove frameworks.
#pragma once

#include "actors/facade/event_table.h"

namespace allot::facade {

EventTranslator TranslateAddFramework;
EventTranslator TranslateUpdateFramework;
ResultHandler OnFrameworkAdded;
ResultHandler OnFrameworkUpdated;
ResultHandler OnFrameworkRemoved;

// The framework is removed unless a scheduler subscribes within its failover timeout.
void StartFailoverTimer(FacadeContext& context, FrameworkRecord& framework);
void RemoveExpiredFrameworks(FacadeContext& context);

}  // namespace allot::facade
