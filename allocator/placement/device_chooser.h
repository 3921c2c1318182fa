// Chooses an ask's devices on an agent, and gives the fragmentation cost of that choice.
#pragma once

#include <vector>

#include "allocator/placement/agent_index.h"
#include "allocator/placement/fragmentation.h"

namespace allot {

class DeviceChooser {
 public:
  DeviceChooser(const ClusterState& state, AgentIndex& index) : state_(state), index_(index) {}

  // Rebuilds the models if enough asks have arrived or been placed. Between two calls, the same
  // state always gives the same choices.
  void UpdateModels(size_t placement_count);

  // In both, `request` must fit the agent.
  FragmentationCost ComputeCost(const AgentIndex::Entry& entry, const ResourceVector& request);
  // Returns null if `request` needs none of the agent's devices.
  RefPtr<const DeviceShares> ChooseDevices(const Agent& agent, const ResourceVector& request);

 private:
  const ClusterState& state_;
  AgentIndex& index_;
  std::vector<FragmentationModel> models_;  // by DeviceType; empty unless the policy is `pack`
  uint64_t placement_count_ = 0;
  uint64_t last_update_tick_ = 0;  // in asks that have arrived or been placed
};

}  // namespace allot
