// The server's interface to a master's actors. It keeps CAF's headers out of the gRPC and HTTP
// code.
#pragma once

#include <absl/status/statusor.h>
#include <allot/metrics.pb.h>
#include <allot/parcel.h>
#include <allot/protocol.pb.h>

#include <chrono>
#include <memory>
#include <optional>

namespace allot {

struct Master;
class TerminationNotifier;

// Receives the messages for a remote peer. One actor calls it, and it must not block.
class PeerSink {
 public:
  virtual ~PeerSink() = default;
  virtual void Deliver(const Parcel<v1::Updates>& updates) = 0;
  virtual void Deliver(const Parcel<v1::Reply>& reply) = 0;
  virtual void OnMasterTerminated() = 0;
};

// Owns the actor that represents a remote scheduler or agent to the facade.
class PeerActor {
 public:
  virtual ~PeerActor() = default;
  virtual void Send(Parcel<v1::Request> request) = 0;
};

// Thread-safe, but not for an actor's thread, because calls block. A call returns kUnavailable if
// the master has terminated, and kDeadlineExceeded after limits::kMaxMasterCallTime.
class MasterClient {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  explicit MasterClient(const Master& master);
  // Returns a client whose calls all time out at `deadline` instead.
  MasterClient WithDeadline(Deadline deadline) const;

  std::unique_ptr<PeerActor> SpawnPeer(std::weak_ptr<PeerSink> sink) const;
  // Sets `as_operator`.
  absl::StatusOr<Parcel<v1::Reply>> Administer(Parcel<v1::Request> request) const;
  // Sends `event` as an operator. Returns a refusal as an error.
  absl::StatusOr<v1::Answer> Query(const v1::Event& event) const;
  absl::StatusOr<Parcel<v1::Metrics>> ReadMetrics(const v1::MetricsQuery& query = {}) const;

 private:
  std::shared_ptr<const Master> master_;
  std::shared_ptr<TerminationNotifier> notifier_;
  std::optional<Deadline> deadline_;
};

}  // namespace allot
