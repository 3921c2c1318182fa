#include "server/client/client_actor.h"

#include <absl/container/flat_hash_map.h>
#include <allot/actor_system.h>
#include <allot/client.h>
#include <allot/translate.h>
#include <glog/logging.h>

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>
#include <random>

#include "base/status.h"

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(absl::Status)

namespace allot {
namespace {

constexpr std::chrono::milliseconds kInitialBackoff(50);
constexpr std::chrono::milliseconds kMaxBackoff(2000);
constexpr std::chrono::seconds kDrainTimeout(2);

class ClientActor final : public caf::event_based_actor {
 public:
  ClientActor(caf::actor_config& config, std::shared_ptr<Channel> channel)
      : event_based_actor(config), channel_(std::move(channel)) {}

  const char* name() const override { return "allot.client"; }

  caf::behavior make_behavior() override {
    InstallHandlers(*this);
    set_down_handler([this](const caf::down_msg&) { OnPeerEnded(); });
    return {
        [this](const Parcel<v1::Request>& request) { OnRequest(request); },
        [this](Parcel<v1::Updates>& updates) { send(peer_, std::move(updates)); },
        [this](Parcel<v1::Reply>& reply) { OnReply(std::move(reply)); },
        [this](caf::connect_atom) { Connect(); },
        [this](caf::open_atom) { OnOpened(); },
        [this](const absl::Status& status) { OnClosed(status); },
        [this](caf::close_atom) { quit(); },
    };
  }

  void on_exit() override {
    FailAllPending();
    stream_.reset();
    channel_.reset();
    peer_ = nullptr;
  }

 private:
  struct Pending {
    uint64_t id;  // the sender's own, which need not be unique
    caf::response_promise promise;
  };

  void OnRequest(const Parcel<v1::Request>& request) {
    if (!peer_ && current_sender()) AttachPeer(caf::actor_cast<caf::actor>(current_sender()));
    caf::response_promise promise = make_response_promise();
    if (!usable_) {
      promise.deliver(caf::make_error(caf::sec::request_receiver_down));
      return;
    }
    if (request->ByteSizeLong() + kMaxIdFieldBytes > limits::kMaxRequestBytes) {
      promise.deliver(RefuseAsTooLarge(*request));
      return;
    }
    Parcel<v1::Request> numbered;
    numbered.KeepAlive(request);
    numbered.edit().set_id(++last_id_);
    numbered.edit().set_as_operator(request->as_operator());
    for (const v1::Event& event : request->events()) {
      AppendAliased(event, *numbered.edit().mutable_events());
    }
    pending_.emplace(last_id_, Pending{request->id(), std::move(promise)});
    stream_->Send(std::move(numbered));
  }

  // Sending it would end the stream, and so would every retry.
  static Parcel<v1::Reply> RefuseAsTooLarge(const v1::Request& request) {
    const absl::Status status =
        OutOfRangeError("the request is past the limit of ", limits::kMaxRequestBytes, " bytes");
    Parcel<v1::Reply> reply;
    reply.edit().set_request(request.id());
    for (int i = 0; i < request.events_size(); ++i) AddRefusal(i, status, reply.edit());
    return reply;
  }

  void AttachPeer(caf::actor peer) {
    peer_ = std::move(peer);
    monitor(peer_);
    Connect();
    usable_ = true;  // the first stream takes the peer's first requests, before it is open
  }

  void Connect() {
    const auto post = [self = caf::actor_cast<caf::actor>(this)](auto message) {
      caf::anon_send(self, std::move(message));
    };
    stream_ = channel_->Join({.opened = [post] { post(caf::open_atom::value); },
                              .updates = post,
                              .reply = post,
                              .closed = post});
  }

  void OnOpened() {
    if (std::exchange(usable_, true)) return;
    Parcel<v1::Updates> updates;
    updates.edit().set_reconnected(true);
    send(peer_, std::move(updates));
  }

  void OnReply(Parcel<v1::Reply> reply) {
    auto answered = pending_.extract(reply->request());
    if (!answered) return;
    LOG_IF(INFO, !last_failure_.empty()) << "connected to the master";
    last_failure_.clear();
    backoff_ = kInitialBackoff;
    reply.edit().set_request(answered.mapped().id);
    answered.mapped().promise.deliver(std::move(reply));
  }

  void OnClosed(const absl::Status& status) {
    usable_ = false;
    stream_.reset();
    FailAllPending();
    if (peer_ended_) {
      quit();
    } else if (absl::IsPermissionDenied(status)) {
      LOG(ERROR) << status.message();
      quit(caf::make_error(caf::sec::runtime_error, std::string(status.message())));
    } else {
      LOG_IF(WARNING, status.message() != last_failure_) << status.message() << "; trying again";
      last_failure_ = std::string(status.message());
      // With jitter, so that the peers of a restarted master do not all reconnect at once.
      const double jitter = std::uniform_real_distribution(0.5, 1.0)(random_);
      delayed_send(this, std::chrono::ceil<std::chrono::milliseconds>(backoff_ * jitter),
                   caf::connect_atom::value);
      backoff_ = std::min(2 * backoff_, kMaxBackoff);
    }
  }

  void OnPeerEnded() {
    peer_ended_ = true;
    if (usable_) {
      stream_->Close();
      delayed_send(this, kDrainTimeout, caf::close_atom::value);
    } else {
      quit();
    }
  }

  void FailAllPending() {
    for (auto& [id, pending] : std::exchange(pending_, {})) {
      pending.promise.deliver(caf::make_error(caf::sec::request_receiver_down));
    }
  }

  static constexpr size_t kMaxIdFieldBytes = 11;

  std::shared_ptr<Channel> channel_;
  std::unique_ptr<ClientStream> stream_;
  caf::actor peer_;
  bool usable_ = false;  // whether requests go to stream_
  bool peer_ended_ = false;
  uint64_t last_id_ = 0;
  absl::flat_hash_map<uint64_t, Pending> pending_;  // by the id on the stream
  std::chrono::milliseconds backoff_ = kInitialBackoff;
  std::minstd_rand random_{std::random_device()()};
  std::string last_failure_;
};

}  // namespace

caf::actor SpawnClientActor(caf::actor_system& system, std::unique_ptr<Channel> channel) {
  return system.spawn<ClientActor>(std::shared_ptr(std::move(channel)));
}

absl::StatusOr<caf::actor> SpawnClient(caf::actor_system& system, const MasterAddress& address) {
  ALLOT_ASSIGN_OR_RETURN(channel, Channel::Create(address));
  return SpawnClientActor(system, std::move(channel));
}

}  // namespace allot
