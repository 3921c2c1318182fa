// Threads that run a callback as each of gRPC's operations completes.
//
// gRPC 1.51's own callback API is not used: after a quiet second its threads sleep for 100 ms,
// during which no stream is served.
#pragma once

#include <grpcpp/completion_queue.h>

#include <functional>
#include <memory>
#include <thread>
#include <vector>

namespace allot {

using Completion = std::function<void(bool ok)>;

// The tag of an operation on a loop's queue. The callback is never run by the call that starts it.
inline void* MakeCompletionTag(Completion callback) { return new Completion(std::move(callback)); }

template <class Queue>
class CompletionLoop {
 public:
  CompletionLoop(std::unique_ptr<Queue> queue, size_t threads)
      : queue_(std::move(queue)), open_(queue_.get(), [](Queue* open) { open->Shutdown(); }) {
    while (threads_.size() < threads) threads_.emplace_back([this] { Run(); });
  }

  // Blocks until all references to queue() are released.
  ~CompletionLoop() {
    open_.reset();
    for (std::thread& thread : threads_) thread.join();
  }

  // Hold a reference for as long as an operation may still be started.
  const std::shared_ptr<Queue>& queue() const { return open_; }

 private:
  void Run() {
    void* tag = nullptr;
    for (bool ok = false; queue_->Next(&tag, &ok);) {
      (*std::unique_ptr<Completion>(static_cast<Completion*>(tag)))(ok);
    }
  }

  std::unique_ptr<Queue> queue_;
  std::shared_ptr<Queue> open_;
  std::vector<std::thread> threads_;
};

}  // namespace allot
