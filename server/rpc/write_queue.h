// The outgoing messages of a stream, with the limits on a slow reader.
#pragma once

#include <absl/status/status.h>
#include <absl/strings/str_cat.h>
#include <allot/limits.h>
#include <allot/parcel.h>

#include <chrono>
#include <deque>
#include <optional>
#include <vector>

namespace allot {

// A message, split into one chunk for each write.
template <class Chunk>
struct ChunkedMessage {
  std::vector<Parcel<Chunk>> parcels;
  size_t bytes = 0;
};

// Serializes writes, because a stream allows only one in flight. Not thread-safe.
template <class Chunk>
class WriteQueue {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // Returns kResourceExhausted, and adds nothing, if the backlog is past its limit. The first
  // queued message is not counted, so that a reader that keeps up can receive a message of any
  // size.
  absl::Status Push(ChunkedMessage<Chunk> message) {
    if (!messages_.empty() && bytes_ - messages_.front().bytes > limits::kMaxStreamBacklogBytes) {
      return absl::ResourceExhaustedError(absl::StrCat("the stream's backlog is past the limit of ",
                                                       limits::kMaxStreamBacklogBytes, " bytes"));
    }
    bytes_ += message.bytes;
    messages_.push_back(std::move(message));
    return absl::OkStatus();
  }

  // Returns the next chunk, valid until EndWrite(). Null if the queue is empty or a write is in
  // flight.
  const Chunk* BeginWrite(Time now) {
    if (writing_ || messages_.empty()) return nullptr;
    ChunkedMessage<Chunk>& message = messages_.front();
    writing_ = std::move(message.parcels[next_chunk_index_]);
    write_started_ = now;
    if (++next_chunk_index_ == message.parcels.size()) {
      bytes_ -= message.bytes;
      next_chunk_index_ = 0;
      messages_.pop_front();
    }
    return &**writing_;
  }

  void EndWrite() { writing_.reset(); }

  // The start of the write in flight, if there is one.
  std::optional<Time> write_start_time() const {
    return writing_ ? std::optional(write_started_) : std::nullopt;
  }

  // Returns kResourceExhausted if the write in flight has lasted limits::kMaxStreamStall.
  absl::Status CheckStall(Time now) const {
    if (!writing_ || now - write_started_ < limits::kMaxStreamStall) return absl::OkStatus();
    return absl::ResourceExhaustedError(absl::StrCat("the stream was not read within the limit of ",
                                                     limits::kMaxStreamStall.count(), " s"));
  }

  // Drops all but the chunk in flight.
  void Clear() {
    messages_.clear();
    bytes_ = next_chunk_index_ = 0;
  }
  bool idle() const { return !writing_ && messages_.empty(); }

 private:
  std::deque<ChunkedMessage<Chunk>> messages_;
  size_t bytes_ = 0;             // total of messages_
  size_t next_chunk_index_ = 0;  // in messages_.front()
  std::optional<Parcel<Chunk>> writing_;
  Time write_started_;
};

}  // namespace allot
