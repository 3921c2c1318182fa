// The two halves of Allocator::Audit(). Each returns an error that names the first discrepancy.
#pragma once

#include "allocator/placement/placers.h"
#include "allocator/store/stores.h"

namespace allot {

// Recomputes every total from the agents, offers and tasks.
absl::Status CheckTotals(const ClusterState& state, const QuotaTree& quota_tree,
                         const Stores& stores);

// Detects a missed invalidation: no clean agent may yield an offer, and each search of the agent
// index must return what a linear scan does.
absl::Status CheckCaches(const ClusterState& state, const Accounting& accounting,
                         const Stores& stores, Placer& placer);

// Recomputes the usage of devices, and the task counts of affinity and spread rules.
absl::Status CheckPlacementState(const ClusterState& state);

}  // namespace allot
