// Collects the Updates for schedulers and agents, in as few messages as preserve their order.
#pragma once

#include "actors/facade/registry.h"

namespace allot::facade {

struct PeerMessage {
  PeerId peer = kInvalidPeerId;
  Parcel<v1::Updates> updates;
  const void* last_owner = nullptr;  // the message that `updates` was last made to keep alive
};

// An update for kInvalidPeerId is dropped.
class UpdateBuffer {
 public:
  // `now` is the facade's clock, which was 0 at `start_unix_time`.
  UpdateBuffer(const Time& now, Duration start_unix_time)
      : now_(now), start_unix_time_(start_unix_time) {}

  double ToUnixSeconds(Time time) const { return ToSeconds(start_unix_time_ + time); }

  void AddJoined(PeerId peer);
  void AddDismissal(PeerId peer, v1::Dismissal::Reason reason);
  void AddTotal(const AgentRecord& agent, const ResourceMessages& total);

  void AddLaunch(PeerId peer, const TaskRecord& task);
  void AddResize(PeerId peer, const TaskRecord& task);
  // Does nothing unless the task has a pending eviction.
  void AddEviction(PeerId peer, const TaskRecord& task);
  void AddKill(const TaskRecord& task);
  void AddEnded(PeerId peer, const v1::Ended& ended);
  void AddNomination(PeerId peer, const v1::Nomination& nomination);
  void AddTaskEvent(PeerId peer, const v1::TaskEvent& event) {
    *GetUpdates(peer).add_task_events() = event;
  }
  // For an offer that the facade itself declined. The rescind lists no resources.
  void AddRescind(PeerId peer, OfferId id, const OfferRecord& offer);

  // These alias parts of `owner` instead of copying them.
  void AddOffer(PeerId peer, const v1::Offer& offer, const AgentRecord& agent,
                const Parcel<v1::Updates>& owner);
  void AddRescind(PeerId peer, const v1::Offer& offer, const Parcel<v1::Updates>& owner);
  void AddInverseOffer(PeerId peer, const v1::InverseOffer& offer,
                       const Parcel<v1::Updates>& owner);

  std::vector<PeerMessage> TakeMessages();

 private:
  PeerMessage& GetOrCreateMessage(PeerId peer);
  v1::Updates& GetUpdates(PeerId peer) { return GetOrCreateMessage(peer).updates.edit(); }
  v1::Updates& GetUpdates(PeerId peer, const Parcel<v1::Updates>& owner);
  // A peer applies `ended` after launches and resizes, which may reuse an id or resources of one.
  v1::Updates& GetUpdatesWithoutEnded(PeerId peer);

  const Time& now_;
  Duration start_unix_time_;
  std::vector<PeerMessage> messages_;
  absl::flat_hash_map<PeerId, size_t> open_indexes_;  // of each peer's last message
};

// Returns a v1::Ended with these fields.
v1::Ended MakeEnded(const std::string& framework, const std::string& task, const std::string& agent,
                    v1::Ended::Reason reason);

}  // namespace allot::facade
