// The scheduler's connection to its allocator actor.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>
#include <allot/events.h>
#include <allot/parcel.h>
#include <allot/protocol.pb.h>

#include <functional>
#include <memory>

namespace caf {
class actor_system;
}

namespace allot {
struct Master;
}

namespace allot::kubernetes {

// Calls block, and runs start only on request, so a placement always refers to the pods and nodes
// as the scheduler last submitted them.
class AllocatorClient {
 public:
  using RefusalHandler = std::function<void(const v1::Refusal&)>;

  // Starts with an empty allocator.
  explicit AllocatorClient(caf::actor_system& system);
  ~AllocatorClient();

  // For the HTTP and gRPC servers. It answers queries, from whichever allocator is current, and
  // refuses changes.
  Master GetReadOnlyMaster() const;
  // Replaces the allocator by an empty one, and drops what is not committed. `options` are valid.
  void Reset(const Options& options);

  // Fill the event before the next call. Without a handler, a refusal is logged.
  v1::Event& AddEvent(RefusalHandler on_refusal = {});
  // Applies the events added so far, and then calls their refusal handlers.
  void Commit();
  // The same, followed by an allocation run at the present time.
  void RunAllocation();
  // The effects since the last call.
  std::vector<Parcel<v1::Updates>> TakeUpdates();
  absl::StatusOr<v1::Explanation> Explain(const std::string& framework, const std::string& task);

  // Moves the allocator's clock to the present.
  void AdvanceClock();
  // The wall-clock time at which the allocator's clock stands.
  absl::Time GetWallTime() const;
  // The number of calls of AddEvent().
  uint64_t event_count() const;

 private:
  struct State;
  Parcel<v1::Reply> Call(Parcel<v1::Request> request);
  v1::Event& AppendEvent(RefusalHandler on_refusal = {});
  void SendBatch();

  std::unique_ptr<State> state_;
};

}  // namespace allot::kubernetes
