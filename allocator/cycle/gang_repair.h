// Gives the places of an elastic gang's lost members to its asks, ahead of the fair order.
#pragma once

#include "allocator/placement/gang_placer.h"
#include "allocator/store/stores.h"

namespace allot {

// Whether the asks of `group` complete a gang that is partly running, and are no larger than its
// largest live member.
bool RepairsGang(const ClusterState& state, const AskGroup& group);

// The groups for which RepairsGang() is true, oldest first.
std::vector<AskGroup*> ListGangRepairs(const ClusterState& state, const GangStore& gangs);

}  // namespace allot
