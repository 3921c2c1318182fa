#include "examples/peer.h"

#include <allot/actor_system.h>

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>
#include <map>
#include <utility>

namespace allot::examples {
struct Action {
  std::function<void()> run;
};
}  // namespace allot::examples

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(allot::examples::Action)

namespace allot::examples {

constexpr Duration kBusyRetryDelay = std::chrono::milliseconds(100);

class PeerActor : public caf::event_based_actor {
 public:
  PeerActor(caf::actor_config& config, caf::actor master, std::shared_ptr<Peer> peer)
      : caf::event_based_actor(config), master_(std::move(master)), peer_(std::move(peer)) {
    peer_->actor_ = this;
  }

  caf::behavior make_behavior() override {
    InstallHandlers(*this);
    monitor(master_);
    set_down_handler([this](const caf::down_msg& down) { quit(down.reason); });
    peer_->Join();
    Flush();
    return {
        [this](const Parcel<v1::Updates>& updates) { OnUpdates(*updates); },
        [this](const Parcel<v1::Reply>& reply) { OnReply(*reply); },
        [this](const Action& action) {
          action.run();
          Flush();
        },
    };
  }

  void on_exit() override { master_ = nullptr; }

 private:
  static bool IsJoin(const v1::Event& event) {
    return event.has_subscribe() || event.has_register_agent();
  }

  void OnUpdates(const v1::Updates& updates) {
    if (updates.reconnected()) peer_->Join();
    peer_->OnUpdates(updates);
    if (!updates.has_dismissed()) return Flush();
    Fail(updates.dismissed().reason() == v1::Dismissal::REPLACED ? "was replaced" : "was removed");
  }

  void OnReply(const v1::Reply& reply) {
    const auto sent = unanswered_.extract(reply.request());
    if (sent.empty()) return;
    if (!reply.refusals().empty() && reply.refusals(0).code() == v1::Refusal::BUSY) {
      return peer_->After(kBusyRetryDelay, [this, retried = sent.mapped()] {
        peer_->request_.edit().mutable_events()->MergeFrom(retried->events());
      });
    }
    if (IsJoin(sent.mapped()->events(0))) {  // earlier requests were lost with their connection
      unanswered_.erase(unanswered_.begin(), unanswered_.lower_bound(reply.request()));
    }
    for (const v1::Refusal& refusal : reply.refusals()) {
      const v1::Event& event = sent.mapped()->events(static_cast<int>(refusal.event()));
      if (!IsJoin(event)) {
        peer_->OnRefusal(event, refusal);
      } else if (refusal.code() != v1::Refusal::IN_USE && refusal.code() != v1::Refusal::INTERNAL) {
        return Fail("cannot join: " + refusal.reason());
      }
    }
    for (const v1::Answer& answer : reply.answers()) peer_->OnAnswer(answer);
    Flush();
  }

  void Flush() {
    peer_->Reconcile();
    if (peer_->request_->events().empty()) return;
    Parcel<v1::Request> request = std::exchange(peer_->request_, {});
    request.edit().set_id(++last_request_);
    unanswered_.emplace(last_request_, request);
    send(master_, std::move(request));
  }

  void Fail(const std::string& reason) {
    peer_->log_callback(reason);
    quit(caf::make_error(caf::sec::runtime_error, reason));
  }

  caf::actor master_;
  std::shared_ptr<Peer> peer_;
  uint64_t last_request_ = 0;
  std::map<uint64_t, Parcel<v1::Request>> unanswered_;
};

void Peer::After(Duration delay, std::function<void()> action) {
  actor_->scheduled_send(actor_, actor_->clock().now() + delay, Action{std::move(action)});
}

Time Peer::now() const {
  return std::chrono::floor<Time>(actor_->clock().now().time_since_epoch());
}

caf::actor SpawnPeer(caf::actor_system& system, const caf::actor& master,
                     std::shared_ptr<Peer> peer) {
  return system.spawn<PeerActor>(master, std::move(peer));
}

void RunInPeerActor(const caf::actor& peer, std::function<void()> action) {
  caf::anon_send(peer, Action{std::move(action)});
}

}  // namespace allot::examples
