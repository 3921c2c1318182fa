// Validates the placement fields of an ask or a restored task against the cluster.
#pragma once

#include "allocator/model/cluster_state.h"

namespace allot {

// The topology that `gang`, which may be null, has once a member with `rules` joins it. Returns
// null if `rules` changes nothing, and an error for an unknown or a conflicting level.
absl::StatusOr<std::unique_ptr<GangTopology>> ResolveTopology(const ClusterState& state,
                                                              const Gang* gang,
                                                              const PlacementRules* rules);

// The devices that `spec` names. Names that are not devices on `agent` are ignored.
absl::StatusOr<RefPtr<const DeviceShares>> ResolveDevices(const Agent& agent,
                                                          const RestoredTask& spec);

// The resources of `spec`, with the ports that `rules` requests unless it lists ports itself.
absl::StatusOr<Resources> ResolvePorts(const Agent& agent, const RestoredTask& spec,
                                       const TaskRules* rules, const RolePath& role);

}  // namespace allot
