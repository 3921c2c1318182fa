#include "actors/facade/request_queue.h"

#include <absl/strings/str_cat.h>
#include <allot/limits.h>

namespace allot::facade {

void PendingRequest::RefuseRemainingEvents(const absl::Status& status) {
  for (; next_event < message->events_size(); ++next_event) {
    AddRefusal(next_event, status, reply.edit());
  }
}

absl::Status RequestQueue::CheckCapacity(PeerId sender) const {
  const SenderQueue* queue = FindOrNull(queues_, sender);
  if (queue == nullptr || (queue->requests.size() < limits::kMaxWaitingRequests &&
                           queue->event_count < limits::kMaxWaitingEvents)) {
    return absl::OkStatus();
  }
  return absl::ResourceExhaustedError(absl::StrCat("busy: a sender may have ",
                                                   limits::kMaxWaitingRequests, " requests or ",
                                                   limits::kMaxWaitingEvents, " events waiting"));
}

void RequestQueue::Push(PeerId sender, std::unique_ptr<PendingRequest> request) {
  SenderQueue& queue = queues_[sender];
  if (queue.requests.empty()) round_robin_.push_back(sender);
  if (request) queue.event_count += request->message->events_size();
  queue.requests.push_back(std::move(request));
  ++size_;
}

std::optional<PeerId> RequestQueue::PeekSender() const {
  return round_robin_.empty() ? std::nullopt : std::optional(round_robin_.front());
}

std::unique_ptr<PendingRequest> RequestQueue::Pop() {
  const PeerId sender = round_robin_.front();
  round_robin_.pop_front();
  SenderQueue& queue = queues_.at(sender);
  std::unique_ptr<PendingRequest> request = std::move(queue.requests.front());
  queue.requests.pop_front();
  --size_;
  if (request) queue.event_count -= request->message->events_size();
  if (queue.requests.empty()) {
    queues_.erase(sender);
  } else {
    round_robin_.push_back(sender);
  }
  return request;
}

void RequestQueue::Postpone() {
  postponed_.push_back(round_robin_.front());
  round_robin_.pop_front();
}

void RequestQueue::ResumePostponed() {
  round_robin_.insert(round_robin_.begin(), postponed_.begin(), postponed_.end());
  postponed_.clear();
}

}  // namespace allot::facade
