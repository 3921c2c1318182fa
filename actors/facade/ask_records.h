// Accounts for waiting asks, and keeps their payloads, which the allocator does not store.
#pragma once

#include "actors/facade/event_table.h"

namespace allot::facade {

EventTranslator TranslateAsk;
ResultHandler OnAskAdded;

// `details` may be empty.
void AddAsk(FacadeContext& context, FrameworkRecord& framework, const std::string& id,
            AskRecord details);
// For an ask that was placed or withdrawn. Returns its details, which may be empty.
AskRecord RemoveAsk(FacadeContext& context, FrameworkRecord& framework, const std::string& id);

}  // namespace allot::facade
