// Collects changes for the state store, and delays each reply until its changes are saved.
// One write is in flight at a time, and the changes that arrive meanwhile share the next.
#pragma once

#include "actors/facade/request_queue.h"
#include "actors/facade/state_change.h"

namespace allot::facade {

struct OutboundReply {
  ReplyId id = 0;
  Parcel<v1::Reply> message;
};

class StateWriter {
 public:
  void Attach() { is_attached_ = true; }
  // Fails the unfinished writes with `reason`.
  void Detach(const absl::Status& reason);
  bool is_attached() const { return is_attached_; }

  // Does nothing without a store. `request`, if not null, is answered after the write.
  void Record(StateChange change, PendingRequest* request = nullptr);
  // Returns the changes of the next write, or none if there are none or a write is in flight.
  std::vector<StateChange> StartWrite();
  void FinishWrite(absl::Status status);

  // A sender's replies keep their order, so a reply also waits for that sender's earlier ones.
  void EnqueueReply(const PendingRequest& request);
  std::vector<OutboundReply> TakeReadyReplies() { return std::exchange(ready_replies_, {}); }

 private:
  struct DelayedReply {
    PeerId sender;
    uint64_t write_number;
    OutboundReply reply;
  };

  void ReleaseReplies();

  bool is_attached_ = false;
  std::vector<StateChange> changes_;
  uint64_t started_write_count_ = 0;
  uint64_t finished_write_count_ = 0;
  absl::Status last_write_status_;  // a successful write also saves what earlier ones did not
  std::deque<DelayedReply> delayed_replies_;
  absl::flat_hash_map<PeerId, size_t> delayed_counts_;
  std::vector<OutboundReply> ready_replies_;
};

}  // namespace allot::facade
