#include "server/rpc/peer_stream.h"

#include <glog/logging.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>

#include "base/status.h"
#include "server/rpc/completion_loop.h"
#include "server/rpc/completion_timer.h"
#include "server/rpc/message_chunker.h"
#include "server/rpc/transport.h"

namespace allot {
namespace {

class PeerStream final : public PeerSink {
 public:
  PeerStream(std::shared_ptr<JoinCall> call, Permissions permissions)
      : call_(std::move(call)), permissions_(std::move(permissions)) {}

  void Start(const MasterClient& master, const std::shared_ptr<PeerStream>& self) {
    self_ = self;
    if (absl::Status authorized = permissions_.AuthorizeStream(); !authorized.ok()) {
      return Transition([&] { return authorized; });
    }
    // The headers tell a client that it is connected.
    call_->stream.SendInitialMetadata(MakeCompletionTag([this, self, master](bool ok) {
      Transition([&] {
        if (!ok) return absl::CancelledError();
        actor_ = master.SpawnPeer(self);
        return absl::OkStatus();
      });
    }));
  }

  void Deliver(const Parcel<v1::Updates>& updates) override {
    ChunkedMessage<v1::Delivery> chunks = ToDeliveries(updates);
    Transition([&] { return write_queue_.Push(std::move(chunks)); });
  }

  void Deliver(const Parcel<v1::Reply>& reply) override {
    ChunkedMessage<v1::Delivery> chunks = ToDeliveries(reply);
    Transition([&] {
      if (!pending_request_sizes_.empty()) {
        pending_request_bytes_ -= pending_request_sizes_.front();
        pending_request_sizes_.pop_front();
      }
      return write_queue_.Push(std::move(chunks));
    });
  }

  void OnMasterTerminated() override {
    Transition([] { return absl::UnavailableError("the master has ended"); });
  }

 private:
  void OnReadDone(bool ok) {
    const size_t bytes = incoming_.Length();
    Parcel<v1::Request> request;
    absl::Status authorized = ok ? AuthorizeRequest(request.edit()) : absl::OkStatus();
    Transition([&] {
      reading_ = false;
      peer_closed_ = !ok;
      if (ok && authorized.ok()) {
        pending_request_sizes_.push_back(bytes);
        pending_request_bytes_ += bytes;
        actor_->Send(std::move(request));
      }
      return authorized;
    });
  }

  void OnWriteDone(bool ok) {
    const std::lock_guard lock(mutex_);
    write_queue_.EndWrite();
    if (!ok) Terminate(absl::CancelledError());
    StartOperations();
  }

  void OnWriteTimer(bool /*ok*/) {
    const std::lock_guard lock(mutex_);
    write_timer_.MarkExpired();
    const auto now = std::chrono::steady_clock::now();
    if (const absl::Status status = write_queue_.CheckStall(now); !status.ok()) Terminate(status);
    // The final status is queued behind the stalled write, so only a cancellation frees the call.
    const auto start_time = write_queue_.write_start_time();
    if (start_time && now - *start_time >= limits::kMaxStreamCloseTime) {
      return call_->context.TryCancel();
    }
    StartOperations();
  }

  absl::Status AuthorizeRequest(v1::Request& request) {
    if (!grpc::SerializationTraits<v1::Request>::Deserialize(&incoming_, &request).ok()) {
      return InvalidArgumentError("the message is not an allot.v1.Request");
    }
    ALLOT_RETURN_IF_ERROR(permissions_.AuthorizeRequest(request));
    return absl::OkStatus();
  }

  // Runs `change` under the lock, unless the stream has terminated. Its error terminates the
  // stream.
  template <class Change>
  void Transition(Change change) {
    const std::lock_guard lock(mutex_);
    if (final_status_) return;
    if (const absl::Status status = change(); !status.ok()) Terminate(status);
    StartOperations();
  }

  // Disconnects the peer from the master at once, even if it never reads `final_status`.
  void Terminate(const absl::Status& final_status) {
    if (final_status_) return;
    LOG_IF(WARNING, !final_status.ok() && !absl::IsCancelled(final_status))
        << "ending the stream of " << call_->context.peer() << ": " << final_status.message();
    final_status_ = final_status;
    actor_.reset();
    write_queue_.Clear();
  }

  // Starts the operations that are due.
  void StartOperations() {
    if (peer_closed_ && pending_request_sizes_.empty() && write_queue_.idle()) {
      Terminate(absl::OkStatus());
    }
    if (!final_status_) {
      ReadNext();
      WriteNext();
    }
    // The timer is not restarted for each write: on expiry it is set for the write then in flight.
    if (const auto start_time = write_queue_.write_start_time();
        start_time && !write_timer_.is_pending()) {
      const auto timeout = final_status_ ? limits::kMaxStreamCloseTime : limits::kMaxStreamStall;
      write_timer_.Start(*call_->queue, *start_time + timeout,
                         std::bind_front(&PeerStream::OnWriteTimer, self_));
    }
    if (final_status_ && write_queue_.idle() && self_) {
      write_timer_.Cancel();
      call_->stream.Finish(ToGrpc(*final_status_),
                           MakeCompletionTag([last = std::move(self_)](bool) {}));
    }
  }

  // Applies backpressure: reads stop while too many requests are unanswered.
  void ReadNext() {
    if (reading_ || peer_closed_ || pending_request_sizes_.size() >= limits::kMaxStreamRequests ||
        pending_request_bytes_ >= limits::kMaxRequestBytes) {
      return;
    }
    reading_ = true;
    call_->stream.Read(&incoming_,
                       MakeCompletionTag(std::bind_front(&PeerStream::OnReadDone, self_)));
  }

  void WriteNext() {
    const v1::Delivery* next = write_queue_.BeginWrite(std::chrono::steady_clock::now());
    if (next == nullptr) return;
    grpc::ByteBuffer bytes;
    bool owned = false;
    if (grpc::SerializationTraits<v1::Delivery>::Serialize(*next, &bytes, &owned).ok()) {
      call_->stream.Write(bytes,
                          MakeCompletionTag(std::bind_front(&PeerStream::OnWriteDone, self_)));
    } else {
      write_queue_.EndWrite();
      Terminate(absl::ResourceExhaustedError("a reply is too large for protobuf"));
    }
  }

  const std::shared_ptr<JoinCall> call_;
  const Permissions permissions_;
  grpc::ByteBuffer incoming_;  // buffer of the read in flight

  std::mutex mutex_;                  // guards the members below
  std::shared_ptr<PeerStream> self_;  // until the last operation has started
  std::unique_ptr<PeerActor> actor_;
  WriteQueue<v1::Delivery> write_queue_;
  CompletionTimer write_timer_;
  std::deque<size_t> pending_request_sizes_;
  size_t pending_request_bytes_ = 0;
  bool reading_ = false;
  bool peer_closed_ = false;
  std::optional<absl::Status> final_status_;
};

}  // namespace

void ServePeer(std::shared_ptr<JoinCall> call, Permissions permissions,
               const MasterClient& master) {
  const auto stream = std::make_shared<PeerStream>(std::move(call), std::move(permissions));
  stream->Start(master, stream);
}

}  // namespace allot
