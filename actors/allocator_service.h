#pragma once

#include <allot/allocator.h>
#include <allot/allocator_actor_options.h>
#include <allot/parcel.h>
#include <allot/protocol.pb.h>

#include <chrono>
#include <optional>

#include "actors/run_schedule.h"
#include "messages/resource_writer.h"

namespace allot {

class EventApplier;

// The allocator actor's logic, without any dependency on CAF.
class AllocatorService {
 public:
  // Time since the start. It is fine enough to measure runs, and can hold limits::kMaxTime.
  using Elapsed = std::chrono::microseconds;

  // The service's clock and message output.
  class Host {
   public:
    virtual ~Host() = default;
    virtual Elapsed Now() = 0;
    virtual size_t CountWaitingRequests() = 0;
    virtual void Publish(Parcel<v1::Updates> updates) = 0;
    virtual void Publish(Parcel<v1::Snapshot> snapshot) = 0;
  };

  AllocatorService(Allocator allocator, const AllocatorActorOptions& options, bool sends_snapshots,
                   Host& host);
  AllocatorService(const AllocatorService&) = delete;
  AllocatorService& operator=(const AllocatorService&) = delete;

  // Starts no run by itself: see GetNextDeadline().
  Parcel<v1::Reply> Handle(const v1::Request& request);
  // When OnTimer() next has work. It may be in the past.
  std::optional<Elapsed> GetNextDeadline() const;
  // Runs the allocator and sends a snapshot, each if it is due.
  void OnTimer();

 private:
  absl::Status Apply(const v1::Event& event, uint32_t index, EventApplier& applier,
                     v1::Reply& reply);
  template <class Query>
  absl::Status Answer(const Query& query, uint32_t index, v1::Reply& reply);
  absl::Status Explain(const v1::Explain& query, uint32_t index, v1::Reply& reply);
  absl::Status Advance(double seconds);
  void SyncClock();
  void ScheduleRun();
  // Returns the effects of the run. `is_requested` is false for an automatic one.
  Parcel<v1::Updates> Run(bool is_requested);
  std::optional<Elapsed> GetNextSnapshotTime() const;
  void SendSnapshot();

  Allocator allocator_;
  ResourceMessageCache resource_cache_{allocator_.catalog()};
  RunSchedule schedule_;
  Host& host_;
  const bool automatic_runs_;
  const bool sends_snapshots_;
  const Duration snapshot_interval_;

  std::optional<Elapsed> run_due_;
  uint64_t backlog_ = 0;  // of the sender, by its last request
  uint64_t event_count_ = 0;
  bool has_input_since_run_ = false;
  Parcel<v1::Snapshot> snapshot_;  // collects the runs until it is sent
  bool changed_since_snapshot_ = true;
  Elapsed next_snapshot_time_{0};
};

}  // namespace allot
