// The base class of the example schedulers and agents.
#pragma once

#include <allot/events.h>
#include <allot/parcel.h>
#include <allot/protocol.pb.h>

#include <caf/fwd.hpp>
#include <functional>
#include <memory>
#include <string>

namespace allot::examples {

// Its actor calls it, one call at a time, and sends the events of one call as one request.
class Peer {
 public:
  virtual ~Peer() = default;

  // Receives the peer's log lines. Set it before spawning. It is called on the actor's thread.
  std::function<void(const std::string&)> log_callback = [](const std::string&) {};

 protected:
  // Sends Subscribe or RegisterAgent: at the start, and on each new connection.
  virtual void Join() = 0;
  virtual void OnUpdates(const v1::Updates& updates) = 0;
  virtual void OnRefusal(const v1::Event& /*event*/, const v1::Refusal& /*refusal*/) {}
  virtual void OnAnswer(const v1::Answer& /*answer*/) {}
  // After each of the above, and after each timer.
  virtual void Reconcile() {}

  // A new event, to fill in.
  v1::Event& Send() { return *request_.edit().add_events(); }
  // With no action, only Reconcile() is called then.
  void After(Duration delay, std::function<void()> action = [] {});
  Time now() const;

 private:
  friend class PeerActor;

  Parcel<v1::Request> request_;
  class PeerActor* actor_ = nullptr;
};

// `master` is the facade, or a client actor that is its proxy. The peer's actor ends when
// `master` does, or with an error when the peer is dismissed or its join is refused.
caf::actor SpawnPeer(caf::actor_system& system, const caf::actor& master,
                     std::shared_ptr<Peer> peer);

// Runs `action` in the peer's actor: the way to call a peer once it is spawned.
void RunInPeerActor(const caf::actor& peer, std::function<void()> action);

}  // namespace allot::examples
