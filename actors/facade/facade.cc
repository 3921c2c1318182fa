#include "actors/facade/facade.h"

#include <allot/limits.h>

#include <algorithm>
#include <utility>

#include "actors/facade/offer_events.h"
#include "actors/facade/registration.h"
#include "actors/facade/rejoin.h"
#include "actors/facade/request_translator.h"
#include "actors/facade/result_processor.h"

namespace allot::facade {

Time Facade::GetNextDeadline() const {
  return batch_in_flight_ ? kNever : GetNextTimeout(context_);
}

void Facade::OnRequest(PeerId sender, ReplyId reply_id, const Parcel<v1::Request>& message) {
  auto request = std::make_unique<PendingRequest>(PendingRequest{sender, reply_id, message});
  if (const absl::Status capacity = queue_.CheckCapacity(sender); !capacity.ok()) {
    request->RefuseRemainingEvents(capacity);
    return AnswerRequest(*request);
  }
  queue_.Push(sender, std::move(request));
}

void Facade::OnAllocatorUpdates(const Parcel<v1::Updates>& updates) {
  // Only the reply tells which of the events before their cause were applied.
  if (batch_in_flight_ && updates->has_cause()) return batch_updates_.push_back(updates);
  ProcessUpdates(context_, updates);
}

void Facade::OnAllocatorReply(const Parcel<v1::Reply>& reply) {
  if (!batch_in_flight_) return;
  ProcessResults(context_, *batch_in_flight_, batch_updates_, *reply);
  AnswerRequests(*batch_in_flight_);
  batch_in_flight_.reset();
  batch_updates_.clear();
}

void Facade::OnStateStoreAttached() {
  context_.state_writer.Attach();
  for (const auto& [id, agent] : context_.registry.agents) {
    if (agent.has_registered) MarkAgentRegistered(context_, id, nullptr);
  }
}

void Facade::OnStateStoreDetached() {
  context_.state_writer.Detach(absl::UnavailableError("the state directory was closed"));
}

OutboundMessages Facade::TakeOutboundMessages() {
  OutboundMessages messages;
  if (!batch_in_flight_) {
    FillBatch();
    Batch& batch = context_.next_batch;
    if (!batch.sources().empty()) {
      batch.SetBacklog(queue_.size());
      messages.batch = batch.message();
      batch_in_flight_ = std::exchange(batch, {});
    } else if (!batch.completed_requests().empty()) {
      AnswerRequests(std::exchange(batch, {}));
    }
  }
  messages.state_changes = context_.state_writer.StartWrite();
  messages.peer_messages = context_.updates.TakeMessages();
  messages.replies = context_.state_writer.TakeReadyReplies();
  return messages;
}

OutboundMessages Facade::FailAllPending(const absl::Status& reason) {
  context_.state_writer.Detach(reason);
  if (batch_in_flight_) {
    const v1::Event* previous = nullptr;
    for (const EventSource& source : batch_in_flight_->sources()) {
      const v1::Event* sent = source.GetSentEvent();
      if (sent != nullptr && std::exchange(previous, sent) != sent) {
        AddRefusal(source.index, reason, source.request->reply.edit());
      }
    }
    AnswerRequests(*batch_in_flight_);
    batch_in_flight_.reset();
  }
  while (queue_.PeekSender()) {
    if (const std::unique_ptr<PendingRequest> request = queue_.Pop()) {
      request->RefuseRemainingEvents(reason);
      AnswerRequest(*request);
    }
  }
  return {.replies = context_.state_writer.TakeReadyReplies()};
}

void Facade::FillBatch() {
  Batch& batch = context_.next_batch;
  context_.limiter.ClearReservations();
  DeclineOrphanedOffers(context_);
  TranslateTimeouts(context_);
  // The facade's own events do not count, so that they cannot starve the senders.
  const size_t max_event_count = batch.sources().size() + limits::kMaxBatchEvents;
  while (const std::optional<PeerId> sender = queue_.PeekSender()) {
    if (batch.sources().size() >= max_event_count) break;
    PendingRequest* request = queue_.PeekRequest(*sender);
    if (request == nullptr ? MustWaitForNextBatch(context_, *sender, nullptr)
                           : !TranslateRequest(context_, *request)) {
      queue_.Postpone();
    } else if (request == nullptr) {
      HandlePeerDisconnect(context_, *sender);
      queue_.Pop();
    } else {
      batch.AddCompletedRequest(queue_.Pop());
    }
  }
  queue_.ResumePostponed();
  UpdateRejoinState(context_);  // an operator may have removed a missing agent
}

void Facade::AnswerRequests(const Batch& batch) {
  for (const auto& request : batch.completed_requests()) AnswerRequest(*request);
}

void Facade::AnswerRequest(PendingRequest& request) {
  v1::Reply& reply = request.reply.edit();
  reply.set_request(request.message->id());
  // The facade's refusals were added before the allocator's.
  auto& refusals = *reply.mutable_refusals();
  std::sort(refusals.pointer_begin(), refusals.pointer_end(),
            [](const v1::Refusal* a, const v1::Refusal* b) { return a->event() < b->event(); });
  context_.state_writer.EnqueueReply(request);
}

}  // namespace allot::facade
