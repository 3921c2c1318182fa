#include "cli/replay/replay_session.h"

#include <algorithm>

namespace allot::cli {
namespace {

// Small enough to stay in a core's cache, and large enough to hide the cost of a message.
constexpr size_t kBatchEvents = 512;
constexpr size_t kBatchBytes = size_t{128} * 1024;
constexpr size_t kBatchesInFlight = 4;

}  // namespace

void ReplaySession::Append(size_t line, const v1::Event& event) {
  request_.Append(event);
  batch_.lines.push_back(line);
  if ((event.has_accept() || event.has_decline()) && !std::exchange(batch_.answers_offers, true)) {
    ++batches_with_answers_;
  }
}

void ReplaySession::Refuse(size_t line, const absl::Status& status) {
  if (in_flight_.empty() && batch_.lines.empty()) {
    output_.WriteRefusal(line, status.message());
  } else {
    batch_.refused_lines.emplace_back(line, status.message());
  }
}

bool ReplaySession::SendIfFull() {
  if (batch_.lines.size() < kBatchEvents && batch_.bytes < kBatchBytes) return false;
  Send();
  return true;
}

bool ReplaySession::Drain() {
  if (!batch_.lines.empty() || !batch_.refused_lines.empty()) Send();
  return in_flight_.empty();
}

bool ReplaySession::saturated() const { return in_flight_.size() >= kBatchesInFlight; }

void ReplaySession::Send() {
  batch_.request = request_.Take(++requests_);
  send_(*batch_.request);
  in_flight_.push_back(std::exchange(batch_, {}));
}

void ReplaySession::Receive(const Parcel<v1::Updates>& updates) {
  in_flight_.front().updates.push_back(updates);
}

void ReplaySession::Receive(const v1::Reply& reply) {
  const Batch& batch = in_flight_.front();
  ProcessReply(batch, reply);
  if (batch.answers_offers) --batches_with_answers_;
  in_flight_.pop_front();
  if (batches_with_answers_ == 0)
    std::ranges::move(offers_.Compact(), std::back_inserter(deferred_frees_));
  // Writes the local refusals that were queued behind this batch, to keep the line order.
  if (in_flight_.empty() && batch_.lines.empty()) {
    for (const auto& [line, reason] : std::exchange(batch_.refused_lines, {})) {
      output_.WriteRefusal(line, reason);
    }
  }
}

void ReplaySession::ProcessReply(const Batch& batch, const v1::Reply& reply) {
  auto refused_line = batch.refused_lines.begin();
  const auto write_refusals_before = [&](size_t line) {
    for (; refused_line != batch.refused_lines.end() && refused_line->first < line;
         ++refused_line) {
      output_.WriteRefusal(refused_line->first, refused_line->second);
    }
  };
  auto refusal = reply.refusals().begin();
  auto answer = reply.answers().begin();
  auto updates = batch.updates.begin();
  uint32_t index = 0;
  for (const v1::Event& event : (*batch.request)->events()) {
    const size_t line = batch.lines[index];
    write_refusals_before(line);
    if (refusal != reply.refusals().end() && refusal->event() == index) {
      output_.WriteRefusal(line, refusal++->reason());
      offers_.Reinstate(event.has_accept() ? event.accept().offers() : event.decline().offers());
    } else {
      TrackRoleCounts(event);
    }
    if (answer != reply.answers().end() && answer->event() == index) {
      output_.Write(line, *answer++);
    }
    if (updates != batch.updates.end() && (*updates)->cause().event() == index) {
      offers_.Record(*updates);
      output_.Write(line, **updates++);
    }
    ++index;
  }
  write_refusals_before(std::numeric_limits<size_t>::max());
}

void ReplaySession::TrackRoleCounts(const v1::Event& event) {
  if (event.has_remove_framework())
    multi_role_frameworks_.erase(event.remove_framework().framework());
  if (!event.has_add_framework() && !event.has_update_framework()) return;
  const v1::Framework& framework = event.has_add_framework() ? event.add_framework().framework()
                                                             : event.update_framework().framework();
  if (framework.roles_size() > 1) {
    multi_role_frameworks_.insert(framework.id());
  } else {
    multi_role_frameworks_.erase(framework.id());
  }
}

}  // namespace allot::cli
