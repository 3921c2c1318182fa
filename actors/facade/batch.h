// One request from the facade to the allocator, with the source of each of its events.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "actors/facade/request_queue.h"

namespace allot::facade {

struct EventSource {
  // The sender's event that this one was translated from, or null if the facade created it. If
  // several events have the same source, it is refused only if all of them are.
  const v1::Event* GetSentEvent() const {
    return request == nullptr ? nullptr : &request->message->events(index);
  }
  bool IsOperator() const { return request != nullptr && request->message->as_operator(); }

  PendingRequest* request = nullptr;
  int index = 0;                                     // in `request`
  v1::Ended::Reason end_reason = v1::Ended::KILLED;  // of the tasks that the event ends
  const v1::Launch* reported_task = nullptr;         // if an agent's registration caused the event
  bool is_offer_timeout = false;
};

class Batch {
 public:
  // `event` belongs to a request passed to KeepAlive(), or comes from CreateEvent().
  void Add(const v1::Event& event, const EventSource& source = {});
  // Returns an empty event that lives as long as the batch.
  v1::Event& CreateEvent() { return *message_.Create<v1::Event>(); }
  void KeepAlive(const Parcel<v1::Request>& request) { message_.KeepAlive(request); }
  // `request` is answered once the allocator has answered the batch.
  void AddCompletedRequest(std::unique_ptr<PendingRequest> request) {
    completed_requests_.push_back(std::move(request));
  }
  void SetBacklog(size_t request_count) { message_.edit().set_backlog(request_count); }

  void AddSetFrameworkActive(const std::string& framework, bool active);
  void AddSetAgentActive(const std::string& agent, bool active);
  void AddFinish(const std::string& framework, const std::string& task, const EventSource& source);
  void AddDecline(OfferId offer, std::optional<double> refuse_seconds, const EventSource& source);

  // A framework or an agent is in flight if the batch adds it, removes it or changes its peer. Its
  // record is then unreliable, so its peers wait for the next batch.
  void MarkFrameworkInFlight(const std::string& id) { frameworks_in_flight_.insert(id); }
  void MarkAgentInFlight(const std::string& id) { agents_in_flight_.insert(id); }
  bool IsFrameworkInFlight(const std::string& id) const;
  bool IsAgentInFlight(const std::string& id) const;

  const Parcel<v1::Request>& message() const { return message_; }
  const std::vector<EventSource>& sources() const { return sources_; }
  const std::vector<std::unique_ptr<PendingRequest>>& completed_requests() const {
    return completed_requests_;
  }

 private:
  Parcel<v1::Request> message_;
  std::vector<EventSource> sources_;  // one for each event
  std::vector<std::unique_ptr<PendingRequest>> completed_requests_;
  absl::flat_hash_set<std::string> frameworks_in_flight_;
  absl::flat_hash_set<std::string> agents_in_flight_;
};

}  // namespace allot::facade
