// A simulated connection to the master: ordered, delayed, and closed at arbitrary times.
#pragma once

#include <allot/master.h>

#include "tests/simulation/simulation_scheduler.h"

namespace allot::simulation {

struct Network {
  SimulationScheduler& scheduler;
  caf::actor facade;  // null while there is no master
  Duration max_delay{0};
  std::function<void(const v1::Updates&)> observer;  // sees all that the facade sends
};

// It lives as long as the simulation.
class Link {
 public:
  explicit Link(Network& network);

  // The actor that the peer uses as its master.
  const caf::actor& proxy() const { return proxy_; }
  void Attach(const caf::actor& peer);
  // Messages to the peer are lost. The master may get some that are in transit, and notices later.
  // The link connects again for as long as the peer lives.
  void Disconnect();
  int unanswered() const { return connection_ ? connection_->unanswered : 0; }

 private:
  struct Connection {
    caf::actor stream;  // the actor that the master sees as the peer
    caf::actor facade;
    Time last_master_arrival{0};
    Time last_peer_arrival{0};
    int unanswered = 0;
  };

  void Connect();
  void DeliverWithDelay(Time& last_arrival, std::function<void()> arrive);
  void SendToMaster(const Parcel<v1::Request>& request);
  template <class Message>
  void SendToPeer(Connection& connection, const Parcel<Message>& message);

  Network& network_;
  caf::actor proxy_;
  caf::actor peer_;
  Connection* connection_ = nullptr;
  std::deque<Connection> connections_;
};

}  // namespace allot::simulation
