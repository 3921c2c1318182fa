// The settings of an allocator actor.
#pragma once

#include <allot/events.h>

namespace allot {

struct AllocatorActorOptions {
  Options allocator;
  // If false, only Allocate starts a run, and only Advance moves the clock.
  bool automatic_runs = true;
  // After Recover, runs wait for this fraction of the expected agents, or for the timeout.
  double recovery_factor = 0.8;
  Duration recovery_timeout = std::chrono::minutes(10);
  // The least time between two snapshots to the metrics actor.
  Duration snapshot_interval = std::chrono::milliseconds(250);
};

}  // namespace allot
