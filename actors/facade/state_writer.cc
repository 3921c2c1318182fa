#include "actors/facade/state_writer.h"

#include <utility>

namespace allot::facade {

void StateWriter::Detach(const absl::Status& reason) {
  is_attached_ = false;
  if (!std::exchange(changes_, {}).empty()) ++started_write_count_;
  if (finished_write_count_ < started_write_count_) FinishWrite(reason);
}

void StateWriter::Record(StateChange change, PendingRequest* request) {
  if (!is_attached_) return;
  changes_.push_back(std::move(change));
  if (request != nullptr) request->write_number = started_write_count_ + 1;
}

std::vector<StateChange> StateWriter::StartWrite() {
  if (changes_.empty() || finished_write_count_ < started_write_count_) return {};
  ++started_write_count_;
  return std::exchange(changes_, {});
}

void StateWriter::FinishWrite(absl::Status status) {
  finished_write_count_ = started_write_count_;
  last_write_status_ = std::move(status);
  ReleaseReplies();
}

void StateWriter::EnqueueReply(const PendingRequest& request) {
  OutboundReply reply = {request.reply_id, request.reply};
  if (request.write_number == 0 && !delayed_counts_.contains(request.sender)) {
    return ready_replies_.push_back(std::move(reply));
  }
  ++delayed_counts_[request.sender];
  delayed_replies_.push_back({request.sender, request.write_number, std::move(reply)});
  ReleaseReplies();
}

void StateWriter::ReleaseReplies() {
  for (; !delayed_replies_.empty(); delayed_replies_.pop_front()) {
    DelayedReply& delayed = delayed_replies_.front();
    if (delayed.write_number > finished_write_count_) return;
    if (delayed.write_number > 0 && !last_write_status_.ok()) {
      delayed.reply.message.edit().set_save_error(std::string(last_write_status_.message()));
    }
    if (--delayed_counts_[delayed.sender] == 0) delayed_counts_.erase(delayed.sender);
    ready_replies_.push_back(std::move(delayed.reply));
  }
}

}  // namespace allot::facade
