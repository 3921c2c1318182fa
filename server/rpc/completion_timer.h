// A one-shot timer on the queue of a CompletionLoop.
#pragma once

#include <grpcpp/alarm.h>

#include <chrono>
#include <functional>

#include "server/rpc/completion_loop.h"

namespace allot {

// Not thread-safe: its owner's mutex guards it.
class CompletionTimer {
 public:
  // Runs `callback` exactly once: at `deadline`, or after Cancel(). The callback must call
  // MarkExpired(). Requires !is_pending().
  void Start(grpc::CompletionQueue& queue, std::chrono::steady_clock::time_point deadline,
             Completion callback) {
    is_pending_ = true;
    const std::chrono::nanoseconds delay = deadline - std::chrono::steady_clock::now();
    alarm_.Set(&queue, gpr_time_from_nanos(delay.count(), GPR_TIMESPAN),
               MakeCompletionTag(std::move(callback)));
  }

  void Cancel() {
    if (is_pending_) alarm_.Cancel();
  }

  void MarkExpired() { is_pending_ = false; }
  bool is_pending() const { return is_pending_; }

 private:
  grpc::Alarm alarm_;
  bool is_pending_ = false;
};

}  // namespace allot
