// The discrete-event driver. It decides nothing: the allocator does.
#pragma once

#include <atomic>

#include "simulator/cluster_setup.h"
#include "simulator/results.h"

namespace allot::simulator {

struct SimulationOptions {
  std::vector<std::string> roles;  // by owner index
  Duration eviction_grace = std::chrono::seconds(30);
};

// Adds one to `submitted_count` for each job that it submits.
absl::StatusOr<SimulationResult> Simulate(const Trace& trace, const Config& config,
                                          const SimulationOptions& options,
                                          std::atomic<size_t>& submitted_count);

}  // namespace allot::simulator
