#include "actors/facade/batch.h"

namespace allot::facade {

void Batch::Add(const v1::Event& event, const EventSource& source) {
  AppendAliased(event, *message_.edit().mutable_events());
  sources_.push_back(source);
  if (event.has_add_framework()) MarkFrameworkInFlight(event.add_framework().framework().id());
  if (event.has_remove_framework()) MarkFrameworkInFlight(event.remove_framework().framework());
  if (event.has_add_agent()) MarkAgentInFlight(event.add_agent().agent());
  if (event.has_remove_agent()) MarkAgentInFlight(event.remove_agent().agent());
}

void Batch::AddSetFrameworkActive(const std::string& framework, bool active) {
  v1::Event& event = CreateEvent();
  event.mutable_set_framework_active()->set_framework(framework);
  event.mutable_set_framework_active()->set_active(active);
  Add(event);
}

void Batch::AddSetAgentActive(const std::string& agent, bool active) {
  v1::Event& event = CreateEvent();
  event.mutable_set_agent_active()->set_agent(agent);
  event.mutable_set_agent_active()->set_active(active);
  Add(event);
}

void Batch::AddFinish(const std::string& framework, const std::string& task,
                      const EventSource& source) {
  v1::Event& event = CreateEvent();
  event.mutable_finish()->set_framework(framework);
  event.mutable_finish()->set_task(task);
  Add(event, source);
}

void Batch::AddDecline(OfferId offer, std::optional<double> refuse_seconds,
                       const EventSource& source) {
  v1::Event& event = CreateEvent();
  event.mutable_decline()->add_offers(offer);
  if (refuse_seconds) event.mutable_decline()->set_refuse_seconds(*refuse_seconds);
  Add(event, source);
}

bool Batch::IsFrameworkInFlight(const std::string& id) const {
  return !frameworks_in_flight_.empty() && frameworks_in_flight_.contains(id);
}

bool Batch::IsAgentInFlight(const std::string& id) const {
  return !agents_in_flight_.empty() && agents_in_flight_.contains(id);
}

}  // namespace allot::facade
