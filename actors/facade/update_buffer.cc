#include "actors/facade/update_buffer.h"

#include <algorithm>
#include <utility>

namespace allot::facade {

v1::Ended MakeEnded(const std::string& framework, const std::string& task, const std::string& agent,
                    v1::Ended::Reason reason) {
  v1::Ended ended;
  ended.set_framework(framework);
  ended.set_task(task);
  ended.set_agent(agent);
  ended.set_reason(reason);
  return ended;
}

void UpdateBuffer::AddJoined(PeerId peer) { GetUpdates(peer).set_joined(true); }

void UpdateBuffer::AddDismissal(PeerId peer, v1::Dismissal::Reason reason) {
  if (peer != kInvalidPeerId) GetUpdates(peer).mutable_dismissed()->set_reason(reason);
}

void UpdateBuffer::AddTotal(const AgentRecord& agent, const ResourceMessages& total) {
  if (agent.peer == kInvalidPeerId) return;
  *GetUpdates(agent.peer).mutable_total()->mutable_resources() = total;
}

void UpdateBuffer::AddLaunch(PeerId peer, const TaskRecord& task) {
  if (peer == kInvalidPeerId) return;
  v1::Launch& launch = *GetUpdatesWithoutEnded(peer).add_launches();
  task.Unpack(now_, *launch.mutable_task());
  launch.set_serial(task.serial);
  launch.set_submit_time(ToUnixSeconds(task.submit_time));
  launch.set_start_time(ToUnixSeconds(task.start_time));
  const FrameworkRecord& framework = *task.framework;
  launch.set_user(framework.user);
  launch.set_group(framework.group);
  if (framework.failover_timeout)
    launch.set_failover_seconds(ToSeconds(*framework.failover_timeout));
}

void UpdateBuffer::AddResize(PeerId peer, const TaskRecord& task) {
  if (peer != kInvalidPeerId) task.Unpack(now_, *GetUpdatesWithoutEnded(peer).add_resizes());
}

void UpdateBuffer::AddEviction(PeerId peer, const TaskRecord& task) {
  if (peer == kInvalidPeerId || !task.eviction) return;
  v1::Eviction& eviction = *GetUpdates(peer).add_evictions();
  eviction = task.eviction->message;
  eviction.set_grace_seconds(ToSeconds(std::max(task.eviction->kill_time - now_, Duration(0))));
}

void UpdateBuffer::AddKill(const TaskRecord& task) {
  if (task.agent->peer == kInvalidPeerId) return;
  v1::Kill& kill = *GetUpdates(task.agent->peer).add_kills();
  kill.set_framework(task.framework->id);
  kill.set_task(task.id);
}

void UpdateBuffer::AddEnded(PeerId peer, const v1::Ended& ended) {
  if (peer != kInvalidPeerId) *GetUpdates(peer).add_ended() = ended;
}

void UpdateBuffer::AddNomination(PeerId peer, const v1::Nomination& nomination) {
  if (peer != kInvalidPeerId) *GetUpdates(peer).add_nominations() = nomination;
}

void UpdateBuffer::AddRescind(PeerId peer, OfferId id, const OfferRecord& offer) {
  if (peer == kInvalidPeerId) return;
  v1::Offer& rescind = *GetUpdates(peer).add_rescinds();
  rescind.set_id(id);
  rescind.set_framework(offer.framework->id);
  rescind.set_role(offer.role);
  rescind.set_agent(offer.agent->id);
}

void UpdateBuffer::AddOffer(PeerId peer, const v1::Offer& offer, const AgentRecord& agent,
                            const Parcel<v1::Updates>& owner) {
  if (peer == kInvalidPeerId) return;
  v1::Updates& updates = GetUpdates(peer, owner);
  if (agent.hostname.empty() && agent.attributes.empty()) {
    AppendAliased(offer, *updates.mutable_offers());
    return;
  }
  v1::Offer& copy = *updates.add_offers();
  copy.set_id(offer.id());
  copy.set_framework(offer.framework());
  copy.set_role(offer.role());
  copy.set_agent(offer.agent());
  for (const v1::Resource& resource : offer.resources()) {
    AppendAliased(resource, *copy.mutable_resources());
  }
  copy.set_hostname(agent.hostname);
  *copy.mutable_attributes() = agent.attributes;
}

void UpdateBuffer::AddRescind(PeerId peer, const v1::Offer& offer,
                              const Parcel<v1::Updates>& owner) {
  if (peer != kInvalidPeerId) AppendAliased(offer, *GetUpdates(peer, owner).mutable_rescinds());
}

void UpdateBuffer::AddInverseOffer(PeerId peer, const v1::InverseOffer& offer,
                                   const Parcel<v1::Updates>& owner) {
  if (peer != kInvalidPeerId)
    AppendAliased(offer, *GetUpdates(peer, owner).mutable_inverse_offers());
}

std::vector<PeerMessage> UpdateBuffer::TakeMessages() {
  open_indexes_.clear();
  return std::exchange(messages_, {});
}

PeerMessage& UpdateBuffer::GetOrCreateMessage(PeerId peer) {
  const auto [entry, is_new] = open_indexes_.try_emplace(peer, messages_.size());
  if (is_new) messages_.push_back({.peer = peer});
  return messages_[entry->second];
}

v1::Updates& UpdateBuffer::GetUpdates(PeerId peer, const Parcel<v1::Updates>& owner) {
  PeerMessage& message = GetOrCreateMessage(peer);
  if (std::exchange(message.last_owner, &*owner) != &*owner) message.updates.KeepAlive(owner);
  return message.updates.edit();
}

v1::Updates& UpdateBuffer::GetUpdatesWithoutEnded(PeerId peer) {
  if (GetUpdates(peer).ended_size() > 0) open_indexes_.erase(peer);
  return GetUpdates(peer);
}

}  // namespace allot::facade
