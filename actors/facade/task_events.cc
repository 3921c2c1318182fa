#include "actors/facade/task_events.h"

#include <allot/catalog.h>
#include <glog/logging.h>

#include "actors/facade/ask_records.h"
#include "actors/facade/framework_events.h"
#include "actors/facade/observer_events.h"
#include "base/status.h"

namespace allot::facade {
namespace {

MasterUsage ComputeTaskUsage(const TaskRecord& task) {
  return {.tasks = 1, .bytes = std::ssize(task.packed_task)};
}

Duration RoundToDuration(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

// Records a task that has started. `reported` is the agent's copy, if the agent reported it.
void StartTask(FacadeContext& context, FrameworkRecord& framework, const v1::Task& task,
               absl::string_view payload, const v1::Launch* reported) {
  TaskRecord& record = framework.tasks[task.task()];
  CHECK(record.agent == nullptr);
  record.framework = &framework;
  record.agent = &context.registry.agents.at(task.agent());
  record.id = task.task();
  record.serial = reported != nullptr ? reported->serial() : context.next_task_serial++;
  record.packed_task = task.SerializeAsString();
  if (!payload.empty()) {
    v1::Task suffix;  // parsing merges concatenated messages
    suffix.set_payload(std::string(payload));
    suffix.AppendToString(&record.packed_task);
  }
  record.start_time = context.now - RoundToDuration(task.elapsed_seconds());
  record.submit_time = record.start_time - RoundToDuration(task.waited_seconds());
  record.agent->tasks.Add(&record);
  context.limiter.UpdateUsage(*framework.user_usage, ComputeTaskUsage(record));

  context.updates.AddLaunch(framework.peer, record);
  if (reported == nullptr) context.updates.AddLaunch(record.agent->peer, record);
  PublishTaskStarted(context, record, task);
  if (std::exchange(framework.is_placeholder, false)) StartFailoverTimer(context, framework);
}

// The allocator reports the launches of an Accept in the order of its steps.
void ProcessLaunches(FacadeContext& context, const v1::Updates& updates, const v1::Event& cause,
                     const EventSource& source) {
  const auto& steps = cause.accept().steps();
  auto step = steps.begin();
  for (const v1::Launch& launch : updates.launches()) {
    const v1::Task& task = launch.task();
    while (step != steps.end() && step->launch().task() != task.task()) ++step;
    StartTask(context, context.registry.frameworks.at(task.framework()), task,
              step != steps.end() ? step->launch().payload() : cause.restore().payload(),
              source.reported_task);
  }
}

// Calls `edit` with the task's v1::Task, and stores the result.
template <class Edit>
void EditTask(FacadeContext& context, TaskRecord& record, const Edit& edit) {
  v1::Task task;
  record.Unpack(context.now, task);
  edit(task);
  context.limiter.UpdateUsage(*record.framework->user_usage, ComputeTaskUsage(record), -1);
  record.packed_task = task.SerializeAsString();
  context.limiter.UpdateUsage(*record.framework->user_usage, ComputeTaskUsage(record));
}

void ResizeTask(FacadeContext& context, const v1::Task& resized) {
  TaskRecord& record = *context.registry.FindTask(resized.framework(), resized.task());
  EditTask(context, record, [&](v1::Task& task) {
    *task.mutable_resources() = resized.resources();
    *task.mutable_devices() = resized.devices();
  });
  context.updates.AddResize(record.framework->peer, record);
  context.updates.AddResize(record.agent->peer, record);
}

void EvictTask(FacadeContext& context, const v1::Eviction& eviction) {
  TaskRecord& task = *context.registry.FindTask(eviction.framework(), eviction.task());
  // A second eviction, such as one for the time limit, does not extend the grace period.
  const Time kill_time =
      task.eviction ? task.eviction->kill_time : context.now + context.options.eviction_grace;
  task.eviction = std::make_unique<TaskRecord::PendingEviction>(
      TaskRecord::PendingEviction{eviction, kill_time});
  context.grace_timers.Set(task, kill_time);
  context.updates.AddEviction(task.framework->peer, task);
  context.updates.AddEviction(task.agent->peer, task);
}

v1::Ended::Reason GetEndReason(const TaskRecord& task, v1::Ended::Reason cause) {
  if (cause == v1::Ended::LOST || cause == v1::Ended::REQUEUED) return cause;
  if (task.eviction) {
    const bool is_timed_out = task.eviction->message.reason() == v1::Eviction::TIME_LIMIT;
    return is_timed_out ? v1::Ended::TIMED_OUT : v1::Ended::EVICTED;
  }
  return task.is_kill_requested ? v1::Ended::KILLED : cause;
}

// `report` is empty unless the task's agent reported its end.
void EndTask(FacadeContext& context, TaskRecord& task, v1::Ended::Reason cause,
             const v1::TaskEnded& report) {
  FrameworkRecord& framework = *task.framework;
  UpdateBuffer& updates = context.updates;
  v1::Ended ended = MakeEnded(framework.id, task.id, task.agent->id, GetEndReason(task, cause));
  ended.set_submit_time(updates.ToUnixSeconds(task.submit_time));
  ended.set_start_time(updates.ToUnixSeconds(task.start_time));
  ended.set_end_time(report.end_time() > 0 ? report.end_time()
                                           : updates.ToUnixSeconds(context.now));
  if (report.has_exit_status()) *ended.mutable_exit_status() = report.exit_status();
  updates.AddEnded(framework.peer, ended);
  updates.AddEnded(task.agent->peer, ended);
  PublishTaskEnded(context, task, ended);
  context.grace_timers.Set(task, kNever);
  context.limiter.UpdateUsage(*framework.user_usage, ComputeTaskUsage(task), -1);
  task.agent->tasks.Remove(task);
  framework.tasks.erase(framework.tasks.find(task.id));
}

void ProcessEnded(FacadeContext& context, const v1::Updates& updates, const v1::Event& cause,
                  const EventSource& source) {
  if (updates.ended().empty() || cause.has_requeue()) return;  // see OnTaskRequeued()
  std::vector<TaskRecord*> tasks;
  for (const v1::Ended& ended : updates.ended()) {
    FrameworkRecord& framework = context.registry.frameworks.at(ended.framework());
    if (!ended.agent().empty()) {
      tasks.push_back(&framework.tasks.at(ended.task()));
      continue;
    }
    RemoveAsk(context, framework, ended.task());
    PublishAskWithdrawn(context, framework, ended.task());
    if (cause.finish().framework() == framework.id && cause.finish().task() == ended.task()) {
      context.updates.AddEnded(framework.peer,
                               MakeEnded(framework.id, ended.task(), "", v1::Ended::WITHDRAWN));
    }
  }
  const v1::Event* sent = source.GetSentEvent();
  for (TaskRecord* task : SortById(std::move(tasks))) {
    EndTask(context, *task, source.end_reason, (sent != nullptr ? *sent : cause).task_ended());
  }
}

void KillTask(FacadeContext& context, TaskRecord& task) {
  task.is_kill_requested = true;
  context.updates.AddKill(task);
  const bool has_no_actor = task.agent->peer == kInvalidPeerId && !task.agent->is_disconnected;
  if (has_no_actor) FinishTasks(context, task.framework->id, task.id, {});
}

}  // namespace

absl::Status TranslateKill(FacadeContext& context, const v1::Event& event,
                           const EventSource& source) {
  const v1::Kill& kill = event.kill();
  ALLOT_RETURN_IF_ERROR(CheckId("framework id", kill.framework()));
  ALLOT_RETURN_IF_ERROR(CheckId("task id", kill.task()));
  TaskRecord* task = context.registry.FindTask(kill.framework(), kill.task());
  if (task != nullptr && !task->is_finishing) {
    KillTask(context, *task);
  } else {
    FinishTasks(context, kill.framework(), kill.task(), source);
  }
  return absl::OkStatus();
}

absl::Status TranslateFinish(FacadeContext& context, const v1::Event& event,
                             const EventSource& source) {
  FinishTasks(context, event.finish().framework(), event.finish().task(), source);
  return absl::OkStatus();
}

absl::Status TranslateTaskEnded(FacadeContext& context, const v1::Event& event,
                                const EventSource& source) {
  FinishTasks(context, event.task_ended().framework(), event.task_ended().task(),
              {source.request, source.index, v1::Ended::EXITED});
  return absl::OkStatus();
}

absl::Status TranslateRefuseEviction(FacadeContext& context, const v1::Event& event,
                                     const EventSource& source) {
  const v1::RefuseEviction& refusal = event.refuse_eviction();
  const TaskRecord* task = context.registry.FindTask(refusal.framework(), refusal.task());
  if (task != nullptr && task->is_kill_requested) {
    return FailedPreconditionError("task ", Quoted(task->id), " is already being killed");
  }
  context.next_batch.Add(event, source);
  return absl::OkStatus();
}

void OnRestoreRefused(FacadeContext& context, const v1::Event& event, const EventSource& source) {
  const v1::Task& task = event.restore();
  const AgentRecord* agent = FindOrNull(context.registry.agents, task.agent());
  if (source.reported_task == nullptr || agent == nullptr) return;
  const v1::Ended ended = MakeEnded(task.framework(), task.task(), agent->id, v1::Ended::REJECTED);
  context.updates.AddEnded(agent->peer, ended);
  if (FrameworkRecord* framework = FindOrNull(context.registry.frameworks, task.framework())) {
    ReportRejection(context, *framework, ended);
  }
}

void ReportRejection(FacadeContext& context, FrameworkRecord& framework, const v1::Ended& ended) {
  if (framework.peer == kInvalidPeerId) {
    auto& queued = framework.undelivered_rejections;
    if (queued.size() < limits::kMaxUndeliveredRejections) queued.push_back(ended);
    return;
  }
  context.updates.AddEnded(framework.peer, ended);
  // A scheduler that tracks tasks by id has now dropped the copy that keeps running.
  if (const TaskRecord* survivor = FindOrNull(framework.tasks, ended.task())) {
    context.updates.AddLaunch(framework.peer, *survivor);
    context.updates.AddEviction(framework.peer, *survivor);
  }
}

void OnTaskUpdated(FacadeContext& context, const v1::Event& event, const EventSource& /*source*/) {
  const v1::UpdateTask& update = event.update_task();
  TaskRecord& record = *context.registry.FindTask(update.framework(), update.task());
  EditTask(context, record, [&](v1::Task& task) {
    if (update.has_labels()) *task.mutable_rules()->mutable_labels() = update.labels().attributes();
    if (update.terminating()) task.set_terminating(true);
  });
  context.updates.AddResize(record.agent->peer, record);  // the agent stores the new description
}

void OnTaskRequeued(FacadeContext& context, const v1::Event& event, const EventSource& /*source*/) {
  const v1::Requeue& requeue = event.requeue();
  FrameworkRecord& framework = context.registry.frameworks.at(requeue.framework());
  TaskRecord& record = framework.tasks.at(requeue.task());
  v1::Task task;
  record.Unpack(context.now, task);
  AddAsk(context, framework, record.id,
         {std::make_shared<const std::string>(task.payload()), std::ssize(record.packed_task)});
  EndTask(context, record, v1::Ended::REQUEUED, {});
}

void OnEvictionRefused(FacadeContext& context, const v1::Event& event,
                       const EventSource& /*source*/) {
  const v1::RefuseEviction& refusal = event.refuse_eviction();
  TaskRecord& task = *context.registry.FindTask(refusal.framework(), refusal.task());
  context.grace_timers.Set(task, kNever);
  task.eviction.reset();
}

void ProcessTaskUpdates(FacadeContext& context, const v1::Updates& updates, const v1::Event& cause,
                        const EventSource& source) {
  ProcessLaunches(context, updates, cause, source);
  for (const v1::Task& task : updates.placements()) {
    FrameworkRecord& framework = context.registry.frameworks.at(task.framework());
    const AskRecord ask = RemoveAsk(context, framework, task.task());
    StartTask(context, framework, task, ask.payload ? *ask.payload : absl::string_view(), nullptr);
  }
  for (const v1::Task& task : updates.resizes()) ResizeTask(context, task);
  for (const v1::Eviction& eviction : updates.evictions()) EvictTask(context, eviction);
  for (const v1::Nomination& nomination : updates.nominations()) {
    const PeerId scheduler = context.registry.frameworks.at(nomination.framework()).peer;
    context.updates.AddNomination(scheduler, nomination);
  }
  ProcessEnded(context, updates, cause, source);
}

void FinishTasks(FacadeContext& context, const std::string& framework, const std::string& task,
                 const EventSource& source) {
  for (TaskRecord* match : context.registry.MatchTasks(framework, task)) match->is_finishing = true;
  context.next_batch.AddFinish(framework, task, source);
}

void KillExpiredVictims(FacadeContext& context) {
  while (TaskRecord* victim = context.grace_timers.PopDue(context.now)) {
    if (!victim->is_finishing) KillTask(context, *victim);
  }
}

}  // namespace allot::facade
