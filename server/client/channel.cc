#include "server/client/channel.h"

#include <allot/client.h>
#include <allot/service.grpc.pb.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <condition_variable>
#include <mutex>

#include "base/status.h"
#include "server/net/percent_encoding.h"
#include "server/rpc/completion_loop.h"
#include "server/rpc/completion_timer.h"
#include "server/rpc/tls.h"
#include "server/rpc/transport.h"
#include "server/rpc/write_queue.h"

namespace allot {
namespace {

absl::Status AnnotateStatus(const absl::Status& status, const std::string& master) {
  switch (status.code()) {
    case absl::StatusCode::kUnavailable:
      return MakeError(status.code(), "no master can be reached at ", master, " (",
                       status.message(), ")");
    case absl::StatusCode::kDeadlineExceeded:
      return MakeError(status.code(), "the master at ", master, " did not answer in time");
    default:
      return MakeError(status.code(), "the master at ", master, ": ", status.message());
  }
}

class Stream final : public ClientStream {
 public:
  Stream(v1::MasterService::Stub& stub, grpc::CompletionQueue& queue, std::string master,
         StreamCallbacks callbacks)
      : master_(std::move(master)),
        callbacks_(std::move(callbacks)),
        queue_(queue),
        stream_(stub.PrepareAsyncJoin(&context_, &queue)) {
    stream_->StartCall(MakeCompletionTag([this](bool ok) { OnStarted(ok); }));
  }

  ~Stream() override {
    context_.TryCancel();
    std::unique_lock lock(mutex_);
    done_changed_.wait(lock, [this] { return done_ && !write_timer_.is_pending(); });
  }

  void Send(Parcel<v1::Request> request) override {
    const size_t bytes = request->ByteSizeLong();
    Transition([&] {
      if (writable_) AbortOnError(write_queue_.Push({{std::move(request)}, bytes}));
    });
  }

  void Close() override {
    Transition([this] { closing_ = true; });
  }

 private:
  void OnStarted(bool ok) {
    Transition([this, ok] {
      writing_ = false;
      if (!ok) return OnReadsEnded();
      stream_->ReadInitialMetadata(MakeCompletionTag([this](bool opened) {
        if (opened) callbacks_.opened();
        Read();
      }));
    });
  }

  void Read() {
    Parcel<v1::Delivery> delivery;
    stream_->Read(&delivery.edit(), MakeCompletionTag([this, delivery](bool ok) mutable {
      if (!ok) return Transition([this] { OnReadsEnded(); });
      if (delivery->has_updates()) {
        callbacks_.updates({delivery, delivery.edit().mutable_updates()});
      } else if (delivery->has_reply()) {
        callbacks_.reply({delivery, delivery.edit().mutable_reply()});
      }
      Read();
    }));
  }

  void OnReadsEnded() { readable_ = writable_ = false; }

  void AbortOnError(const absl::Status& status) {
    if (status.ok()) return;
    abort_status_ = status;
    writable_ = false;
    context_.TryCancel();
  }

  void StartWriteTimer() {
    const auto start_time = write_queue_.write_start_time();
    if (!start_time || !abort_status_.ok() || write_timer_.is_pending()) return;
    write_timer_.Start(queue_, *start_time + limits::kMaxStreamStall, [this](bool) {
      const std::lock_guard lock(mutex_);
      write_timer_.MarkExpired();
      AbortOnError(write_queue_.CheckStall(std::chrono::steady_clock::now()));
      StartWriteTimer();
      done_changed_.notify_all();
    });
  }

  void* BeginWriting() {
    writing_ = true;
    return MakeCompletionTag([this](bool ok) {
      Transition([this, ok] {
        write_queue_.EndWrite();
        writing_ = false;
        writable_ = writable_ && ok;
      });
    });
  }

  void OnFinished() {
    const std::lock_guard lock(mutex_);
    callbacks_.closed(
        AnnotateStatus(abort_status_.ok() ? FromGrpc(status_) : abort_status_, master_));
    write_timer_.Cancel();
    done_ = true;
    done_changed_.notify_all();
  }

  // Runs `change` under the lock, and starts the next operation.
  template <class Change>
  void Transition(Change change) {
    const std::lock_guard lock(mutex_);
    change();
    if (writing_) return;
    if (!readable_) {
      writing_ = true;  // no operation follows Finish()
      stream_->Finish(&status_, MakeCompletionTag([this](bool) { OnFinished(); }));
    } else if (writable_ && !write_queue_.idle()) {
      stream_->Write(*write_queue_.BeginWrite(std::chrono::steady_clock::now()), BeginWriting());
      StartWriteTimer();
    } else if (writable_ && closing_) {
      writable_ = false;
      stream_->WritesDone(BeginWriting());
    }
  }

  const std::string master_;
  const StreamCallbacks callbacks_;
  grpc::CompletionQueue& queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::Request, v1::Delivery>> stream_;

  std::mutex mutex_;  // guards the members below
  WriteQueue<v1::Request> write_queue_;
  CompletionTimer write_timer_;
  absl::Status abort_status_;  // set if the client cancelled the stream
  grpc::Status status_;
  bool readable_ = true;
  bool writable_ = true;
  bool writing_ = true;  // the call's start and its finish count as writes
  bool closing_ = false;
  bool done_ = false;
  std::condition_variable done_changed_;
};

class GrpcChannel final : public Channel {
 public:
  GrpcChannel(const std::shared_ptr<grpc::Channel>& channel, std::string master)
      : stub_(channel), master_(std::move(master)) {}

  std::unique_ptr<ClientStream> Join(StreamCallbacks callbacks) override {
    return std::make_unique<Stream>(stub_, *loop_.queue(), master_, std::move(callbacks));
  }

  absl::StatusOr<v1::Reply> Administer(const v1::Request& request,
                                       std::chrono::milliseconds timeout) override {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + timeout);
    v1::Reply reply;
    ALLOT_RETURN_IF_ERROR(
        AnnotateStatus(FromGrpc(stub_.Administer(&context, request, &reply)), master_));
    return reply;
  }

 private:
  v1::MasterService::Stub stub_;
  std::string master_;
  CompletionLoop<grpc::CompletionQueue> loop_{std::make_unique<grpc::CompletionQueue>(), 1};
};

grpc::ChannelArguments MakeClientArguments() {
  grpc::ChannelArguments arguments;
  for (const auto& [name, value] : kKeepaliveArguments) arguments.SetInt(name, value);
  arguments.SetMaxReceiveMessageSize(-1);  // a Reply is never split
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Calls fail immediately during gRPC's reconnect backoff, which by default grows to two minutes.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  return arguments;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Channel>> Channel::Create(const MasterAddress& address) {
  if (!address.tls) {
    return std::make_unique<GrpcChannel>(
        grpc::CreateCustomChannel("unix:" + PercentEncode(address.socket),
                                  grpc::InsecureChannelCredentials(), MakeClientArguments()),
        address.socket);
  }
  ALLOT_ASSIGN_OR_RETURN(material, LoadTls(address.tls->files));
  const std::string master = FormatHostPort(address.tls->address);
  return std::make_unique<GrpcChannel>(
      grpc::CreateCustomChannel("dns:///" + PercentEncode(master),
                                grpc::SslCredentials({material.ca, material.key, material.cert}),
                                MakeClientArguments()),
      master);
}

absl::StatusOr<v1::Reply> Administer(const MasterAddress& address, const v1::Request& request,
                                     std::chrono::milliseconds timeout) {
  ALLOT_ASSIGN_OR_RETURN(channel, Channel::Create(address));
  return channel->Administer(request, timeout);
}

}  // namespace allot
