// The requests that wait for a batch: one bounded queue for each sender, served round-robin.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/status.h>
#include <allot/parcel.h>

#include <deque>
#include <memory>

#include "actors/facade/registry.h"

namespace allot::facade {

// Identifies the response promise in the actor shell.
using ReplyId = uint64_t;

// A request that has not been answered yet.
struct PendingRequest {
  // Refuses the events from `next_event` on.
  void RefuseRemainingEvents(const absl::Status& status);

  PeerId sender = kInvalidPeerId;
  ReplyId reply_id = 0;
  Parcel<v1::Request> message;
  Parcel<v1::Reply> reply;
  int next_event = 0;           // the index of the first event that is in no batch yet
  int last_applied_event = -1;  // of the last event that was applied, at least in part
  // Whether its asks for the current batch are within the usage limits. They are checked together.
  std::optional<absl::Status> ask_admission;
  uint64_t write_number = 0;  // of the write that saves its changes, or 0: see StateWriter
};

class RequestQueue {
 public:
  // kResourceExhausted if the sender's queue is at a limit.
  absl::Status CheckCapacity(PeerId sender) const;
  // A null `request` stands for the sender's disconnection, which is handled after its requests.
  void Push(PeerId sender, std::unique_ptr<PendingRequest> request);

  size_t size() const { return size_; }

  // The sender to serve next. Pop() and Postpone() advance to the one after it.
  std::optional<PeerId> PeekSender() const;
  PendingRequest* PeekRequest(PeerId sender) { return queues_.at(sender).requests.front().get(); }
  std::unique_ptr<PendingRequest> Pop();
  // Skips the sender until ResumePostponed(), which moves it to the front.
  void Postpone();
  void ResumePostponed();

 private:
  struct SenderQueue {
    std::deque<std::unique_ptr<PendingRequest>> requests;  // never empty
    size_t event_count = 0;
  };

  absl::flat_hash_map<PeerId, SenderQueue> queues_;
  size_t size_ = 0;
  std::deque<PeerId> round_robin_;
  std::vector<PeerId> postponed_;
};

}  // namespace allot::facade
