// Sums the departing allocations: recent victims, and holds. Preemption counts both as gone, and
// these sums let it do so at a cost that does not grow with their number.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "allocator/accounting/quota_tree.h"

namespace allot {

class DepartureTracker {
 public:
  // An agent with departing allocations that are not excluded.
  struct AgentEntry {
    Agent* agent = nullptr;
    ResourceVector projected_free;
    Resources departing;
    Resources surplus;  // the part of `departing` that will become free
    int64_t allocation_count = 0;
  };

  explicit DepartureTracker(RoleTree& roles) : roles_(roles) {}

  // Call it after `allocation` has entered (`sign` 1) or left (-1) the totals.
  void HandleChange(const Allocation& allocation, int sign) {
    if (allocation.is_departing) return Add(allocation, sign);
    UpdateAgent(*allocation.agent);
  }
  // Starts (`sign` 1) or stops (-1) counting `allocation` as departing.
  void Add(const Allocation& allocation, int sign);
  // Call it after a change of the agent's free resources or usability.
  void UpdateAgent(Agent& agent) {
    if (agent.departure_index != IndexedSetHook::kNone) UpdateEntry(agent);
  }

  // While it is projected, Role::current_usage and the tenants' usage leave out what is departing.
  void SetProjected(bool is_projected);

  // In no particular order.
  const std::vector<AgentEntry>& agents() const { return agents_; }
  // The part of the role's consumed resources that is departing.
  Amount GetDepartingUsage(const Role& role, NameIndex name) const;

 private:
  struct RoleSums {
    ResourceVector consumed;
    ResourceVector capacity;
  };

  void UpdateEntry(Agent& agent);
  void AddSurplus(const Resources& surplus, int sign);
  void AddToRole(Role& role, const RoleSums& change, int sign);

  RoleTree& roles_;
  std::vector<AgentEntry> agents_;
  // These two have no zero entries.
  absl::flat_hash_map<Role*, RoleSums> by_role_;
  absl::flat_hash_map<TenantUsage*, ResourceVector> by_tenant_;
  bool is_projected_ = false;
};

}  // namespace allot
