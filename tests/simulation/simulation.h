// The real master, example schedulers and agents, with injected faults, and checked at every step.
#pragma once

#include <absl/status/status.h>

#include <cstdint>

namespace allot::simulation {

struct Outcome {
  absl::Status status;  // the first check that failed
  uint64_t digest = 0;  // of all that the facade sent, and when
  // How often each thing was seen, to show that the simulation reaches it.
  int steps = 0;
  int launches = 0;
  int gang_launches = 0;
  int loans = 0;
  int resizes = 0;
  int evictions = 0;
  int kills = 0;
  int holds = 0;
  int rescinds = 0;
  int inverse_offers = 0;
  int volumes = 0;
  int dismissals = 0;
  int rejections = 0;
};

// With `trace`, it prints what the facade sends.
Outcome Simulate(uint64_t seed, bool trace = false);

}  // namespace allot::simulation
