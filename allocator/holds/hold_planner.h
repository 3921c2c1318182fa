// Chooses the agents that an overdue ask holds.
#pragma once

#include <absl/container/node_hash_map.h>

#include <queue>

#include "allocator/placement/placers.h"
#include "allocator/store/nomination_store.h"

namespace allot {

// Lives for one grant loop, during which free resources only decrease.
class HoldPlanner {
 public:
  HoldPlanner(const ClusterState& state, Accounting& accounting, Placers& placers)
      : state_(state), accounting_(accounting), placers_(placers) {}

  bool HasAgentsLeft() const {
    const size_t held_count = state_.agents.held_count();
    return !is_blocked_ && (held_count == 0 || held_count < GetMaxHeldAgents());
  }
  // False if Plan() is certain to fail.
  bool MayHold(AskGroup& group);
  // The hold for the next placement of `group`. Empty if that does not fit an empty cluster.
  PlacementPlan Plan(AskGroup& group);
  // A hold assigns a gang to other agents than placement does, and the gang may fit those now.
  bool WouldFitByHolding(const AskGroup& group, const PlacementUnit& unit);

 private:
  struct Candidate {
    bool was_held = false;
    double shortfall = 0;
    Agent* agent = nullptr;
    bool operator>(const Candidate& other) const;
  };
  using CandidateHeap = std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>>;
  // Each agent's total, less the assignments planned so far.
  using RemainingCapacity = absl::flat_hash_map<const Agent*, Resources>;

  size_t GetMaxHeldAgents() const { return state_.agents.size() / 10; }
  bool IsWithinAgentLimit(const RemainingCapacity& remaining) const;
  CandidateHeap& GetCandidates(const Task& ask);
  PlacementPlan AssignAll(const PlacementUnit& unit, RemainingCapacity& remaining);
  // `skipped_domains` are topology domains to avoid. It adds the one that it tries.
  PlacementPlan AssignInOneDomain(const PlacementUnit& unit, RemainingCapacity& remaining,
                                  absl::flat_hash_set<const Domain*>& skipped_domains);
  std::optional<Assignment> Assign(Task& ask, RemainingCapacity& remaining);
  // Whether the placement rules would allow `assignment` if its agent had no tasks or offers. If
  // so, it adds the ports and devices.
  bool ApplyRules(Assignment& assignment) const;

  const ClusterState& state_;
  Accounting& accounting_;
  Placers& placers_;
  // An earlier ask needs more agents than may still be held, and must not be overtaken.
  bool is_blocked_ = false;
  // By the class's serial, and by the role, group or backoff state if the candidates depend on it.
  absl::node_hash_map<std::pair<uint64_t, const void*>, CandidateHeap> candidates_;
};

}  // namespace allot
