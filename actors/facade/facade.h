// The master facade as a state machine: it consumes messages, and returns those to send.
//
// The allocator has at most one batch at a time, and requests queue meanwhile. So its mailbox is
// bounded, a busy allocator gets larger batches, and each batch is built from a registry that
// reflects all earlier ones.
#pragma once

#include "actors/facade/context.h"

namespace allot::facade {

// To be sent in the order of the fields.
struct OutboundMessages {
  std::optional<Parcel<v1::Request>> batch;
  std::vector<StateChange> state_changes;  // if there are any, OnStateSaved() must follow
  std::vector<PeerMessage> peer_messages;
  std::vector<OutboundReply> replies;
};

class Facade {
 public:
  explicit Facade(MasterOptions options) : context_{.options = std::move(options)} {}
  Facade(const Facade&) = delete;
  Facade& operator=(const Facade&) = delete;

  void AdvanceTo(Time now) { context_.now = now; }
  // When TakeOutboundMessages() must be called even if no message arrives, or kNever.
  Time GetNextDeadline() const;

  void OnRequest(PeerId sender, ReplyId reply_id, const Parcel<v1::Request>& message);
  void OnPeerDisconnected(PeerId peer) { queue_.Push(peer, nullptr); }
  void OnAllocatorUpdates(const Parcel<v1::Updates>& updates);
  void OnAllocatorReply(const Parcel<v1::Reply>& reply);
  void OnStateStoreAttached();
  void OnStateStoreDetached();
  void OnStateSaved(absl::Status status) { context_.state_writer.FinishWrite(std::move(status)); }

  OutboundMessages TakeOutboundMessages();
  // Refuses every event that is not known to have been applied. Call no other method afterwards.
  OutboundMessages FailAllPending(const absl::Status& reason);

 private:
  void FillBatch();
  void AnswerRequests(const Batch& batch);
  void AnswerRequest(PendingRequest& request);

  FacadeContext context_;
  RequestQueue queue_;
  std::optional<Batch> batch_in_flight_;
  std::vector<Parcel<v1::Updates>> batch_updates_;  // caused by the batch in flight
};

}  // namespace allot::facade
