#include "actors/facade/observer_events.h"

#include <absl/strings/str_cat.h>

namespace allot::facade {
namespace {

v1::TaskEvent MakeTaskEvent(v1::TaskEvent::Type type, const FrameworkRecord& framework,
                            const std::string& task) {
  v1::TaskEvent event;
  event.set_type(type);
  event.set_framework(framework.id);
  event.set_task(task);
  event.set_user(framework.user);
  event.set_group(framework.group);
  return event;
}

v1::TaskEvent DescribeTask(const FacadeContext& context, v1::TaskEvent::Type type,
                           const TaskRecord& record, const v1::Task& task) {
  v1::TaskEvent event = MakeTaskEvent(type, *record.framework, record.id);
  event.set_role(task.role());
  event.set_agent(record.agent->id);
  *event.mutable_size() = SumScalars(task.resources());
  if (task.has_time_limit_seconds()) event.set_time_limit_seconds(task.time_limit_seconds());
  event.set_submit_time(context.updates.ToUnixSeconds(record.submit_time));
  event.set_start_time(context.updates.ToUnixSeconds(record.start_time));
  return event;
}

void PublishTaskEvent(FacadeContext& context, const v1::TaskEvent& event) {
  for (const PeerId observer : context.observers) context.updates.AddTaskEvent(observer, event);
}

}  // namespace

absl::Status TranslateWatchTasks(FacadeContext& context, const v1::Event& /*event*/,
                                 const EventSource& source) {
  const PeerId peer = source.request->sender;
  context.registry.peers[peer] = {Peer::State::kObserver, "observer"};
  context.observers.push_back(peer);
  return absl::OkStatus();
}

void PublishAskSubmitted(FacadeContext& context, const FrameworkRecord& framework,
                         const v1::Ask& ask) {
  if (context.observers.empty()) return;
  v1::TaskEvent event = MakeTaskEvent(v1::TaskEvent::SUBMITTED, framework, ask.task());
  event.set_role(ask.role());
  *event.mutable_size() = ask.size();
  if (ask.has_time_limit_seconds()) event.set_time_limit_seconds(ask.time_limit_seconds());
  event.set_submit_time(context.updates.ToUnixSeconds(context.now) - ask.waited_seconds());
  if (!ask.has_count()) PublishTaskEvent(context, event);
  for (uint32_t number = 1; number <= ask.count(); ++number) {
    event.set_task(absl::StrCat(ask.task(), "-", number));
    PublishTaskEvent(context, event);
  }
}

void PublishAskWithdrawn(FacadeContext& context, const FrameworkRecord& framework,
                         const std::string& task) {
  if (context.observers.empty()) return;
  v1::TaskEvent event = MakeTaskEvent(v1::TaskEvent::ENDED, framework, task);
  event.set_reason(v1::Ended::WITHDRAWN);
  event.set_end_time(context.updates.ToUnixSeconds(context.now));
  PublishTaskEvent(context, event);
}

void PublishTaskStarted(FacadeContext& context, const TaskRecord& record, const v1::Task& task) {
  if (context.observers.empty()) return;
  PublishTaskEvent(context, DescribeTask(context, v1::TaskEvent::STARTED, record, task));
}

void PublishTaskEnded(FacadeContext& context, const TaskRecord& record, const v1::Ended& ended) {
  if (context.observers.empty()) return;
  v1::Task task;
  record.Unpack(context.now, task);
  v1::TaskEvent event = DescribeTask(context, v1::TaskEvent::ENDED, record, task);
  event.set_end_time(ended.end_time());
  event.set_reason(ended.reason());
  if (ended.has_exit_status()) *event.mutable_exit_status() = ended.exit_status();
  PublishTaskEvent(context, event);
}

}  // namespace allot::facade
