#include "tests/simulation/link.h"

#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>

namespace allot::simulation {

Link::Link(Network& network) : network_(network) {
  SimulationScheduler& scheduler = network.scheduler;
  proxy_ = scheduler.RegisterForCleanup(
      scheduler.system().spawn([this](caf::event_based_actor* self) -> caf::behavior {
        InstallHandlers(*self);
        return {[this](const Parcel<v1::Request>& request) { SendToMaster(request); }};
      }));
}

void Link::Attach(const caf::actor& peer) {
  peer_ = peer;
  Connect();
}

void Link::Disconnect() {
  const Connection* closed = std::exchange(connection_, nullptr);
  if (closed == nullptr) return;
  SimulationScheduler& scheduler = network_.scheduler;
  scheduler.After(scheduler.UniformDuration(3 * network_.max_delay), [closed] {
    caf::anon_send_exit(closed->stream, caf::exit_reason::user_shutdown);
  });
  scheduler.After(scheduler.UniformDuration(6 * network_.max_delay), [this] { Connect(); });
}

void Link::Connect() {
  SimulationScheduler& scheduler = network_.scheduler;
  if (!SimulationScheduler::IsAlive(peer_)) return;
  if (!network_.facade) return scheduler.After(Duration(300), [this] { Connect(); });
  Connection* connection = connection_ = &connections_.emplace_back();
  connection->facade = network_.facade;
  connection->stream = scheduler.RegisterForCleanup(
      scheduler.system().spawn([this, connection](caf::event_based_actor* self) -> caf::behavior {
        InstallHandlers(*self);
        return {
            [this, connection](const Parcel<v1::Reply>& reply) {
              --connection->unanswered;
              SendToPeer(*connection, reply);
            },
            [this, connection](const Parcel<v1::Updates>& updates) {
              network_.observer(*updates);
              SendToPeer(*connection, updates);
            },
        };
      }));
  Parcel<v1::Updates> notice;
  notice.edit().set_reconnected(true);
  caf::send_as(proxy_, peer_, notice);
}

void Link::DeliverWithDelay(Time& last_arrival, std::function<void()> arrive) {
  SimulationScheduler& scheduler = network_.scheduler;
  last_arrival =
      std::max(last_arrival, scheduler.elapsed() + scheduler.UniformDuration(network_.max_delay));
  scheduler.At(last_arrival, std::move(arrive));
}

void Link::SendToMaster(const Parcel<v1::Request>& request) {
  if (connection_ == nullptr) return;
  ++connection_->unanswered;
  DeliverWithDelay(connection_->last_master_arrival, [connection = connection_, request] {
    if (SimulationScheduler::IsAlive(connection->stream)) {
      caf::send_as(connection->stream, connection->facade, request);
    }
  });
}

template <class Message>
void Link::SendToPeer(Connection& connection, const Parcel<Message>& message) {
  DeliverWithDelay(connection.last_peer_arrival, [this, &connection, message] {
    if (connection_ == &connection) caf::send_as(proxy_, peer_, message);
  });
}

}  // namespace allot::simulation
