#include "actors/facade/rejoin.h"

#include <glog/logging.h>

#include "base/status.h"

namespace allot::facade {
namespace {

void StopAwaitingAgent(RejoinState& rejoin, const std::string& id) {
  if (rejoin.missing_agents.erase(id) > 0) rejoin.is_allocator_outdated = true;
}

// A later master does not wait again for the agents that are still missing.
void EndRejoin(FacadeContext& context) {
  if (context.rejoin.deadline == kNever) return;
  const RejoinState ended = std::exchange(context.rejoin, {.is_allocator_outdated = true});
  LOG_IF(WARNING, !ended.missing_agents.empty())
      << "resuming without " << ended.missing_agents.size() << " agents, such as "
      << *ended.missing_agents.begin();
  for (const std::string& id : ended.missing_agents) UnregisterAgent(context, id);
  context.state_writer.Record({StateChange::Type::kRejoinEnded});
}

}  // namespace

absl::Status TranslateAwaitAgents(FacadeContext& context, const v1::Event& event,
                                  const EventSource& /*source*/) {
  const v1::AwaitAgents& await = event.await_agents();
  ALLOT_ASSIGN_OR_RETURN(timeout, ToDuration(await.timeout_seconds()));
  context.rejoin = {.includes_unknown = await.includes_unknown(),
                    .deadline = context.now + timeout,
                    .is_allocator_outdated = true};
  for (const std::string& id : await.agents()) {
    const AgentRecord* agent = FindOrNull(context.registry.agents, id);
    if (agent == nullptr || !agent->has_registered) context.rejoin.missing_agents.insert(id);
  }
  UpdateRejoinState(context);
  return absl::OkStatus();
}

absl::Status TranslateResume(FacadeContext& context, const v1::Event& event,
                             const EventSource& source) {
  EndRejoin(context);
  context.next_batch.Add(event, source);
  return absl::OkStatus();
}

void MarkAgentRegistered(FacadeContext& context, const std::string& id, PendingRequest* request) {
  StopAwaitingAgent(context.rejoin, id);
  context.state_writer.Record({StateChange::Type::kAgentRegistered, id}, request);
}

void UnregisterAgent(FacadeContext& context, const std::string& id) {
  StopAwaitingAgent(context.rejoin, id);
  context.state_writer.Record({StateChange::Type::kAgentUnregistered, id});
}

void UpdateRejoinState(FacadeContext& context) {
  RejoinState& rejoin = context.rejoin;
  if (rejoin.deadline <= context.now ||
      (rejoin.missing_agents.empty() && !rejoin.includes_unknown)) {
    EndRejoin(context);
  }
  if (!std::exchange(rejoin.is_allocator_outdated, false)) return;
  v1::Event& event = context.next_batch.CreateEvent();
  event.mutable_await_agents()->set_missing_count(rejoin.missing_agents.size());
  event.mutable_await_agents()->set_includes_unknown(rejoin.includes_unknown);
  context.next_batch.Add(event);
}

}  // namespace allot::facade
