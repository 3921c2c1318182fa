#include "actors/facade/registration.h"

#include <allot/catalog.h>

#include <algorithm>
#include <utility>

#include "actors/facade/agent_events.h"
#include "actors/facade/framework_events.h"
#include "actors/facade/rejoin.h"
#include "actors/facade/setting_events.h"
#include "actors/facade/task_events.h"
#include "base/status.h"

namespace allot::facade {
namespace {

template <class Message>
absl::Status CheckFailoverSeconds(const Message& message) {
  absl::Status status = ToDuration(message.failover_seconds()).status();
  return status.ok() ? status : MakeError(status.code(), "failover_seconds: ", status.message());
}

absl::Status CheckReportedTasks(const v1::RegisterAgent& report) {
  absl::flat_hash_set<std::pair<absl::string_view, absl::string_view>> seen;
  for (const v1::Launch& launch : report.tasks()) {
    const v1::Task& task = launch.task();
    ALLOT_RETURN_IF_ERROR(CheckId("framework id", task.framework()));
    ALLOT_RETURN_IF_ERROR(CheckId("task id", task.task()));
    ALLOT_RETURN_IF_ERROR(CheckFailoverSeconds(launch));
    if (!task.agent().empty() && task.agent() != report.agent().agent()) {
      return InvalidArgumentError("task ", Quoted(task.task()), " names another agent");
    }
    if (!seen.emplace(task.framework(), task.task()).second) {
      return InvalidArgumentError("task ", Quoted(task.task()), " is listed twice");
    }
  }
  return absl::OkStatus();
}

// Charges a task that `agent` reports, and that the registry does not have on it.
void RestoreReportedTask(FacadeContext& context, const std::string& agent,
                         const v1::Launch& launch) {
  Batch& batch = context.next_batch;
  const v1::Task& task = launch.task();
  const EventSource source = {.end_reason = v1::Ended::LOST, .reported_task = &launch};
  if (!context.registry.frameworks.contains(task.framework()) ||
      batch.IsFrameworkInFlight(task.framework())) {
    v1::Event& add = batch.CreateEvent();
    add.mutable_add_framework()->set_inactive(true);
    v1::Framework& framework = *add.mutable_add_framework()->mutable_framework();
    framework.set_id(task.framework());
    framework.set_user(launch.user());
    framework.set_group(launch.group());
    batch.Add(add, source);
  }
  // A scheduler that reconnected before the agent may have filed an ask with the same id.
  if (context.registry.FindTask(task.framework(), task.task()) == nullptr) {
    batch.AddFinish(task.framework(), task.task(), source);
  }
  v1::Event& event = batch.CreateEvent();
  v1::Task& restore = *event.mutable_restore() = task;
  restore.set_agent(agent);
  if (launch.start_time() > 0) {  // an agent may return the Launch unchanged
    const double since_start = context.updates.ToUnixSeconds(context.now) - launch.start_time();
    restore.set_elapsed_seconds(std::max(task.elapsed_seconds(), since_start));
  }
  batch.Add(event, source);
}

// Sends what the agent may have missed about `task` while it was disconnected.
void SendMissedUpdates(FacadeContext& context, const TaskRecord& task, const v1::Launch& launch) {
  v1::Task current;
  task.Unpack(context.now, current);
  const auto serialize = [](const v1::Resource& resource) { return resource.SerializeAsString(); };
  if (!std::ranges::equal(launch.task().resources(), current.resources(), {}, serialize,
                          serialize)) {
    context.updates.AddResize(task.agent->peer, task);
  }
  context.updates.AddEviction(task.agent->peer, task);
  if (task.is_kill_requested) context.updates.AddKill(task);
}

absl::Status UpdateKnownAgent(FacadeContext& context, const AgentRecord& known,
                              const v1::AddAgent& agent, const EventSource& source) {
  if (known.hostname != GetDistinctHostname(agent) || known.region != agent.region() ||
      known.zone != agent.zone()) {
    return FailedPreconditionError("agent ", Quoted(agent.agent()),
                                   " has another hostname, region or zone: remove it first");
  }
  v1::Event& event = context.next_batch.CreateEvent();
  v1::UpdateAgent& update = *event.mutable_update_agent();
  update.set_agent(agent.agent());
  *update.mutable_total()->mutable_resources() = agent.resources();
  *update.mutable_attributes()->mutable_attributes() = agent.attributes();
  *update.mutable_taints()->mutable_taints() = agent.taints();
  context.next_batch.Add(event, source);
  return absl::OkStatus();
}

}  // namespace

absl::Status TranslateSubscribe(FacadeContext& context, const v1::Event& event,
                                const EventSource& source) {
  ALLOT_RETURN_IF_ERROR(CheckFailoverSeconds(event.subscribe()));
  const v1::Framework& framework = event.subscribe().framework();
  v1::Event& translated = context.next_batch.CreateEvent();
  if (context.registry.frameworks.contains(framework.id())) {
    *translated.mutable_update_framework()->mutable_framework() = framework;
  } else {
    *translated.mutable_add_framework()->mutable_framework() = framework;
  }
  ALLOT_RETURN_IF_ERROR(GetEventDescriptor(translated).translate(context, translated, source));
  context.next_batch.MarkFrameworkInFlight(framework.id());
  context.registry.peers[source.request->sender] = {Peer::State::kJoining, framework.id()};
  return absl::OkStatus();
}

absl::Status TranslateRegisterAgent(FacadeContext& context, const v1::Event& event,
                                    const EventSource& source) {
  const v1::RegisterAgent& report = event.register_agent();
  ALLOT_RETURN_IF_ERROR(CheckReportedTasks(report));
  const std::string& id = report.agent().agent();
  if (const AgentRecord* known = FindOrNull(context.registry.agents, id)) {
    ALLOT_RETURN_IF_ERROR(UpdateKnownAgent(context, *known, report.agent(), source));
  } else {
    v1::Event& add = context.next_batch.CreateEvent();
    *add.mutable_add_agent() = report.agent();
    ALLOT_RETURN_IF_ERROR(TranslateAddAgent(context, add, source));
    // In the same batch, so that no run sees the agent without its tasks.
    for (const v1::Launch& launch : report.tasks()) RestoreReportedTask(context, id, launch);
  }
  context.next_batch.MarkAgentInFlight(id);
  context.registry.peers[source.request->sender] = {Peer::State::kJoining, id};
  return absl::OkStatus();
}

void BindScheduler(FacadeContext& context, const v1::Event& event, const EventSource& source) {
  const v1::Subscribe& subscribe = source.GetSentEvent()->subscribe();
  const PeerId peer = source.request->sender;
  FrameworkRecord& framework = context.registry.frameworks.at(subscribe.framework().id());
  RevokeSession(context, framework.peer, v1::Dismissal::REPLACED);
  framework.peer = peer;
  framework.is_placeholder = false;
  framework.failover_timeout.reset();
  if (subscribe.has_failover_seconds()) {
    framework.failover_timeout = *ToDuration(subscribe.failover_seconds());
  }
  context.registry.peers.at(peer).state = Peer::State::kScheduler;
  context.failover_timers.Set(framework, kNever);
  context.updates.AddJoined(peer);
  for (const TaskRecord* task : framework.ListTasksById()) {
    context.updates.AddLaunch(peer, *task);
    context.updates.AddEviction(peer, *task);
  }
  for (const v1::Ended& ended : std::exchange(framework.undelivered_rejections, {})) {
    ReportRejection(context, framework, ended);
  }
  if (event.has_update_framework()) {
    // Clears the offers and filters of the previous scheduler.
    context.next_batch.AddSetFrameworkActive(framework.id, false);
    context.next_batch.AddSetFrameworkActive(framework.id, true);
  }
}

void BindAgent(FacadeContext& context, const v1::Event& event, const EventSource& source) {
  const PeerId peer = source.request->sender;
  AgentRecord& agent = context.registry.agents.at(context.registry.peers.at(peer).id);
  RevokeSession(context, agent.peer, v1::Dismissal::REPLACED);
  agent.peer = peer;
  agent.is_disconnected = false;
  context.registry.peers.at(peer).state = Peer::State::kAgent;
  context.reregister_timers.Set(agent, kNever);
  context.updates.AddJoined(peer);
  if (!agent.has_registered) MarkAgentRegistered(context, agent.id, source.request);
  if (event.has_update_agent()) {
    context.reregistrations.push_back(source);
  } else {
    agent.has_registered = true;
  }
}

void CancelJoin(FacadeContext& context, const v1::Event& /*event*/, const EventSource& source) {
  context.registry.peers.erase(source.request->sender);
}

void ReconcileAgent(FacadeContext& context, const EventSource& source) {
  const v1::RegisterAgent& report = source.GetSentEvent()->register_agent();
  AgentRecord* agent = FindOrNull(context.registry.agents, report.agent().agent());
  if (agent == nullptr || agent->peer != source.request->sender) return;  // the batch removed it
  context.next_batch.KeepAlive(source.request->message);
  context.next_batch.MarkAgentInFlight(agent->id);
  // False if an operator added the agent, in which case this master has not seen its tasks.
  const bool was_registered = std::exchange(agent->has_registered, true);
  absl::flat_hash_set<const TaskRecord*> confirmed_tasks;
  std::vector<const v1::Launch*> unknown_tasks;
  for (const v1::Launch& launch : report.tasks()) {
    const v1::Task& reported = launch.task();
    TaskRecord* task = context.registry.FindTask(reported.framework(), reported.task());
    if (task != nullptr && task->agent == agent &&
        (!was_registered || task->serial == launch.serial())) {
      task->serial = launch.serial();
      confirmed_tasks.insert(task);
      SendMissedUpdates(context, *task, launch);
    } else if (was_registered) {  // this master has ended it, and has told its scheduler
      context.updates.AddEnded(agent->peer, MakeEnded(reported.framework(), reported.task(),
                                                      agent->id, v1::Ended::KILLED));
    } else {
      unknown_tasks.push_back(&launch);
    }
  }
  for (const TaskRecord* task : agent->ListTasksById()) {
    if (confirmed_tasks.contains(task)) continue;
    FinishTasks(context, task->framework->id, task->id, {.end_reason = v1::Ended::LOST});
  }
  for (const v1::Launch* launch : unknown_tasks) RestoreReportedTask(context, agent->id, *launch);
  if (!IsAgentDeactivated(context, agent->id))
    context.next_batch.AddSetAgentActive(agent->id, true);
}

void RevokeSession(FacadeContext& context, PeerId& peer, v1::Dismissal::Reason reason) {
  if (peer == kInvalidPeerId) return;
  context.registry.peers.at(peer).state = Peer::State::kRevoked;
  context.updates.AddDismissal(std::exchange(peer, kInvalidPeerId), reason);
}

void HandlePeerDisconnect(FacadeContext& context, PeerId id) {
  const auto entry = context.registry.peers.extract(id);
  if (entry.empty()) return;
  const Peer& peer = entry.mapped();
  if (peer.state == Peer::State::kScheduler) {
    FrameworkRecord& framework = context.registry.frameworks.at(peer.id);
    framework.peer = kInvalidPeerId;
    context.next_batch.AddSetFrameworkActive(peer.id, false);
    StartFailoverTimer(context, framework);
  } else if (peer.state == Peer::State::kObserver) {
    std::erase(context.observers, id);
  } else if (peer.state == Peer::State::kAgent) {
    AgentRecord& agent = context.registry.agents.at(peer.id);
    agent.peer = kInvalidPeerId;
    agent.is_disconnected = true;
    context.next_batch.AddSetAgentActive(peer.id, false);
    context.reregister_timers.Set(agent, context.now + context.options.agent_reregister_timeout);
  }
}

}  // namespace allot::facade
