// Observers, and the task events that they receive.
#pragma once

#include "actors/facade/event_table.h"

namespace allot::facade {

EventTranslator TranslateWatchTasks;

// These do nothing if there is no observer.
void PublishAskSubmitted(FacadeContext& context, const FrameworkRecord& framework,
                         const v1::Ask& ask);
void PublishAskWithdrawn(FacadeContext& context, const FrameworkRecord& framework,
                         const std::string& task);
void PublishTaskStarted(FacadeContext& context, const TaskRecord& record, const v1::Task& task);
void PublishTaskEnded(FacadeContext& context, const TaskRecord& record, const v1::Ended& ended);

}  // namespace allot::facade
