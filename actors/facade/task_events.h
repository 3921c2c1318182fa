// Handlers of the events and effects that start, change and end tasks.
#pragma once

#include "actors/facade/event_table.h"

namespace allot::facade {

EventTranslator TranslateKill;
EventTranslator TranslateFinish;
EventTranslator TranslateTaskEnded;
EventTranslator TranslateRefuseEviction;
ResultHandler OnRestoreRefused;
ResultHandler OnTaskUpdated;
ResultHandler OnTaskRequeued;
ResultHandler OnEvictionRefused;

// Handles the effects in `updates` that concern tasks. `cause` is empty for an automatic run.
void ProcessTaskUpdates(FacadeContext& context, const v1::Updates& updates, const v1::Event& cause,
                        const EventSource& source);
// Appends a Finish, and marks the tasks that it matches.
void FinishTasks(FacadeContext& context, const std::string& framework, const std::string& task,
                 const EventSource& source);
// Kills the victims whose grace period has ended.
void KillExpiredVictims(FacadeContext& context);
// Tells the scheduler that a reported task was rejected, or queues that for the next scheduler.
void ReportRejection(FacadeContext& context, FrameworkRecord& framework, const v1::Ended& ended);

}  // namespace allot::facade
