#include "actors/facade/setting_events.h"

#include <allot/catalog.h>
#include <allot/scenario.h>

#include "base/status.h"

namespace allot::facade {
namespace {

bool ShouldSave(const FacadeContext& context, const EventSource& source) {
  return context.state_writer.is_attached() && source.IsOperator() &&
         !source.request->message->transient();
}

const std::string& GetSettingAgent(const v1::Event& event) {
  return event.has_set_maintenance() ? event.set_maintenance().agent()
                                     : event.set_agent_active().agent();
}

bool IsInAllocator(const FacadeContext& context, const std::string& agent) {
  return context.registry.agents.contains(agent) || context.next_batch.IsAgentInFlight(agent);
}

// Activating a disconnected agent must wait until it registers again.
bool IsAgentDisconnected(const FacadeContext& context, const std::string& id) {
  const AgentRecord* agent = FindOrNull(context.registry.agents, id);
  return agent != nullptr && agent->is_disconnected && !context.next_batch.IsAgentInFlight(id);
}

// Validates a setting that the allocator may not see until later, and stores it.
absl::Status StoreDeferredSetting(FacadeContext& context, const v1::Event& event,
                                  const EventSource& source) {
  const v1::Unavailability& window = event.set_maintenance().unavailability();
  ALLOT_RETURN_IF_ERROR(CheckId("agent id", GetSettingAgent(event)));
  ALLOT_RETURN_IF_ERROR(ToDuration(window.start_seconds()).status());
  ALLOT_RETURN_IF_ERROR(ToDuration(window.duration_seconds()).status());
  if (event.has_set_maintenance() && ShouldSave(context, source)) {
    ALLOT_RETURN_IF_ERROR(FormatSetting(event).status());
  }
  StoreAgentSetting(context, event, source);
  return absl::OkStatus();
}

}  // namespace

absl::Status TranslateSetting(FacadeContext& context, const v1::Event& event,
                              const EventSource& source) {
  if (ShouldSave(context, source)) ALLOT_RETURN_IF_ERROR(FormatSetting(event).status());
  context.next_batch.Add(event, source);
  return absl::OkStatus();
}

absl::Status TranslateAgentSetting(FacadeContext& context, const v1::Event& event,
                                   const EventSource& source) {
  const std::string& id = GetSettingAgent(event);
  if (IsAgentAbsent(context, id) ||
      (event.has_set_agent_active() && IsAgentDisconnected(context, id))) {
    return StoreDeferredSetting(context, event, source);
  }
  if (event.has_set_maintenance()) return TranslateSetting(context, event, source);
  context.next_batch.Add(event, source);
  return absl::OkStatus();
}

absl::Status TranslateRestoredAgentSetting(FacadeContext& context, const v1::Event& event,
                                           const EventSource& source) {
  v1::Event& setting = context.next_batch.CreateEvent();
  if (event.has_restore_maintenance()) {
    *setting.mutable_set_maintenance() = event.restore_maintenance();
  } else {
    *setting.mutable_set_agent_active() = event.restore_agent_active();
  }
  if (IsInAllocator(context, GetSettingAgent(setting))) {
    return TranslateAgentSetting(context, setting, source);
  }
  return StoreDeferredSetting(context, setting, source);
}

void SaveSetting(FacadeContext& context, const v1::Event& event, const EventSource& source) {
  if (ShouldSave(context, source)) context.state_writer.Record({.event = event}, source.request);
}

void StoreAgentSetting(FacadeContext& context, const v1::Event& event, const EventSource& source) {
  if (source.request == nullptr) return;
  AgentSettings& settings = context.registry.agent_settings[GetSettingAgent(event)];
  if (event.has_set_agent_active()) {
    settings.is_deactivated = !event.set_agent_active().active();
  } else if (event.set_maintenance().has_unavailability()) {
    settings.maintenance = event.set_maintenance().unavailability();
  } else {
    settings.maintenance.reset();
  }
  SaveSetting(context, event, source);
}

bool IsAgentAbsent(const FacadeContext& context, const std::string& id) {
  return !IsInAllocator(context, id) && (context.registry.agent_settings.contains(id) ||
                                         context.rejoin.missing_agents.contains(id));
}

bool IsAgentDeactivated(const FacadeContext& context, const std::string& id) {
  const AgentSettings* settings = FindOrNull(context.registry.agent_settings, id);
  return settings != nullptr && settings->is_deactivated;
}

void ReapplyAgentSettings(FacadeContext& context, const std::string& id) {
  const AgentSettings* settings = FindOrNull(context.registry.agent_settings, id);
  if (settings == nullptr) return;
  if (settings->is_deactivated) context.next_batch.AddSetAgentActive(id, false);
  if (!settings->maintenance) return;
  v1::Event& event = context.next_batch.CreateEvent();
  event.mutable_set_maintenance()->set_agent(id);
  *event.mutable_set_maintenance()->mutable_unavailability() = *settings->maintenance;
  context.next_batch.Add(event);
}

}  // namespace allot::facade
