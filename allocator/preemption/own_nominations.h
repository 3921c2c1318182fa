// A preemptor's nomination does not keep out a higher priority of its own role membership.
#pragma once

#include "allocator/placement/gang_placer.h"

namespace allot {

// Whether the role membership of `group` has a nominated preemptor of lower priority.
inline bool OutranksNomination(const AskGroup& group) {
  const auto& preemptors = group.membership->preemptors;
  return !preemptors.empty() && (*preemptors.begin())->head().priority < group.head().priority;
}

// A bounded number of those preemptors, the lowest priority first. It favors those on agents where
// the head of `group` would fit now.
std::vector<AskGroup*> ListOutrankedNominations(const ClusterState& state, const AskGroup& group);

// Returns a minimal subset of `outranked` without whose nominations attempt() returns true, or
// nothing. The last successful attempt is the one for that subset.
std::vector<AskGroup*> FindDisplacedNominations(UsageTracker& usage,
                                                std::span<AskGroup* const> outranked,
                                                absl::FunctionRef<bool()> attempt);

}  // namespace allot
