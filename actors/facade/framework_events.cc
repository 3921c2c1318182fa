#include "actors/facade/framework_events.h"

#include "actors/facade/registration.h"
#include "base/status.h"

namespace allot::facade {
namespace {

MasterUsage ComputeSpecUsage(const v1::Framework& framework) {
  return {.frameworks = 1,
          .roles = framework.roles_size(),
          .bytes = static_cast<int64_t>(framework.ByteSizeLong())};
}

// `current` is the record that `framework` replaces, or null.
absl::Status ReserveAndForward(FacadeContext& context, const v1::Framework& framework,
                               const FrameworkRecord* current, const v1::Event& event,
                               const EventSource& source) {
  MasterUsage growth = ComputeSpecUsage(framework);
  if (current != nullptr) AddUsage(current->spec_usage, growth, -1);
  // The update may be refused, so what it would free cannot be reserved by a later event.
  growth.roles = std::max<int64_t>(growth.roles, 0);
  growth.bytes = std::max<int64_t>(growth.bytes, 0);
  ALLOT_RETURN_IF_ERROR(
      context.limiter.Reserve(source.IsOperator() ? nullptr : &framework.user(), growth));
  context.next_batch.Add(event, source);
  return absl::OkStatus();
}

void SetSpecUsage(FacadeContext& context, FrameworkRecord& record, const MasterUsage& usage) {
  context.limiter.UpdateUsage(*record.user_usage, std::exchange(record.spec_usage, usage), -1);
  context.limiter.UpdateUsage(*record.user_usage, usage);
}

}  // namespace

absl::Status TranslateAddFramework(FacadeContext& context, const v1::Event& event,
                                   const EventSource& source) {
  return ReserveAndForward(context, event.add_framework().framework(), nullptr, event, source);
}

absl::Status TranslateUpdateFramework(FacadeContext& context, const v1::Event& event,
                                      const EventSource& source) {
  const v1::Framework& framework = event.update_framework().framework();
  const FrameworkRecord* current = FindOrNull(context.registry.frameworks, framework.id());
  return ReserveAndForward(context, framework, current, event, source);
}

void OnFrameworkAdded(FacadeContext& context, const v1::Event& event, const EventSource& source) {
  const v1::Framework& framework = event.add_framework().framework();
  FrameworkRecord& record = context.registry.frameworks[framework.id()];
  record.id = framework.id();
  record.user = framework.user();
  record.group = framework.group();
  record.user_usage = &context.limiter.GetOrCreateUser(record.user);
  SetSpecUsage(context, record, ComputeSpecUsage(framework));
  if (source.reported_task == nullptr) return;
  if (source.reported_task->has_failover_seconds()) {
    record.failover_timeout = *ToDuration(source.reported_task->failover_seconds());
  }
  // It is removed immediately if the reported task is then refused.
  record.is_placeholder = true;
  context.failover_timers.Set(record, context.now);
}

void OnFrameworkUpdated(FacadeContext& context, const v1::Event& event,
                        const EventSource& /*source*/) {
  const v1::Framework& framework = event.update_framework().framework();
  SetSpecUsage(context, context.registry.frameworks.at(framework.id()),
               ComputeSpecUsage(framework));
}

void OnFrameworkRemoved(FacadeContext& context, const v1::Event& event,
                        const EventSource& /*source*/) {
  const std::string& id = event.remove_framework().framework();
  FrameworkRecord& record = context.registry.frameworks.at(id);
  RevokeSession(context, record.peer, v1::Dismissal::REMOVED);
  context.failover_timers.Set(record, kNever);
  SetSpecUsage(context, record, {});
  context.limiter.ReleaseUser(record.user);
  context.registry.frameworks.erase(id);
}

void StartFailoverTimer(FacadeContext& context, FrameworkRecord& framework) {
  const Duration timeout = framework.failover_timeout.value_or(context.options.failover_timeout);
  context.failover_timers.Set(framework, context.now + timeout);
}

void RemoveExpiredFrameworks(FacadeContext& context) {
  while (const FrameworkRecord* framework = context.failover_timers.PopDue(context.now)) {
    v1::Event& event = context.next_batch.CreateEvent();
    event.mutable_remove_framework()->set_framework(framework->id);
    context.next_batch.Add(event);
  }
}

}  // namespace allot::facade
