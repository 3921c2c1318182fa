#include "actors/facade/agent_events.h"

#include <allot/catalog.h>

#include "actors/facade/registration.h"
#include "actors/facade/rejoin.h"
#include "actors/facade/setting_events.h"
#include "base/status.h"

namespace allot::facade {

std::string GetDistinctHostname(const v1::AddAgent& agent) {
  return agent.hostname() == agent.agent() ? "" : agent.hostname();
}

absl::Status TranslateAddAgent(FacadeContext& context, const v1::Event& event,
                               const EventSource& source) {
  const std::string& id = event.add_agent().agent();
  const bool is_duplicate =
      context.registry.agents.contains(id) && !context.next_batch.IsAgentInFlight(id);
  context.next_batch.Add(event, source);
  // In the same batch, so that no run sees the agent without its settings.
  if (!is_duplicate) ReapplyAgentSettings(context, id);
  return absl::OkStatus();
}

absl::Status TranslateTotalChange(FacadeContext& context, const v1::Event& event,
                                  const EventSource& source) {
  const std::string& id = event.has_operate()      ? event.operate().agent()
                          : event.has_grow_agent() ? event.grow_agent().agent()
                                                   : event.update_agent().agent();
  const AgentRecord* agent = FindOrNull(context.registry.agents, id);
  const bool is_in_flight = context.next_batch.IsAgentInFlight(id);
  if (agent != nullptr && agent->is_disconnected && !is_in_flight) {
    return FailedPreconditionError("agent ", Quoted(id),
                                   " is disconnected, and would register again without the change");
  }
  context.next_batch.Add(event, source);
  if (is_in_flight || (agent != nullptr && agent->peer != kInvalidPeerId)) {
    QueryAgentTotal(context, id);
  }
  return absl::OkStatus();
}

absl::Status TranslateRemoveAgent(FacadeContext& context, const v1::Event& event,
                                  const EventSource& source) {
  const std::string& id = event.remove_agent().agent();
  if (IsAgentAbsent(context, id)) {
    UnregisterAgent(context, id);
    SaveSetting(context, event, source);
  } else {
    context.next_batch.Add(event, {source.request, source.index, v1::Ended::LOST});
  }
  // Immediately, because the batch may add the agent again.
  if (source.IsOperator()) context.registry.agent_settings.erase(id);
  return absl::OkStatus();
}

void OnAgentAdded(FacadeContext& context, const v1::Event& event, const EventSource& /*source*/) {
  const v1::AddAgent& agent = event.add_agent();
  context.registry.agents[agent.agent()] = {.id = agent.agent(),
                                            .hostname = GetDistinctHostname(agent),
                                            .attributes = agent.attributes(),
                                            .region = agent.region(),
                                            .zone = agent.zone(),
                                            .resource_count = agent.resources_size()};
}

void OnAgentUpdated(FacadeContext& context, const v1::Event& event, const EventSource& /*source*/) {
  if (const v1::UpdateAgent& update = event.update_agent(); update.has_attributes()) {
    context.registry.agents.at(update.agent()).attributes = update.attributes().attributes();
  }
}

void OnAgentRemoved(FacadeContext& context, const v1::Event& event, const EventSource& source) {
  const std::string& id = event.remove_agent().agent();
  AgentRecord& agent = context.registry.agents.at(id);
  RevokeSession(context, agent.peer, v1::Dismissal::REMOVED);
  context.reregister_timers.Set(agent, kNever);
  context.registry.agents.erase(id);
  UnregisterAgent(context, id);
  if (!source.IsOperator()) return;
  context.registry.agent_settings.erase(id);
  SaveSetting(context, event, source);
}

void QueryAgentTotal(FacadeContext& context, const std::string& id) {
  v1::Event& query = context.next_batch.CreateEvent();
  query.mutable_list_agents()->set_agent(id);
  context.next_batch.Add(query);
}

void OnAgentTotals(FacadeContext& context, const v1::AgentPage& page) {
  for (const v1::AgentPage::Entry& entry : page.agents()) {
    AgentRecord& agent = context.registry.agents.at(entry.agent().agent());
    agent.resource_count = entry.agent().resources_size();
    context.updates.AddTotal(agent, entry.agent().resources());
  }
}

void RemoveExpiredAgents(FacadeContext& context) {
  while (const AgentRecord* agent = context.reregister_timers.PopDue(context.now)) {
    v1::Event& event = context.next_batch.CreateEvent();
    event.mutable_remove_agent()->set_agent(agent->id);
    context.next_batch.Add(event, {.end_reason = v1::Ended::LOST});
  }
}

}  // namespace allot::facade
