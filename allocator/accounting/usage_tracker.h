// The only place where resources enter and leave the totals of agents, quota, shares and tenants.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <tuple>

#include "allocator/accounting/departure_tracker.h"
#include "allocator/model/cluster_state.h"

namespace allot {

// The public methods make lasting changes, and CHECK that no Transaction is open.
class UsageTracker {
 public:
  UsageTracker(ClusterState& state, QuotaTree& quota_tree)
      : state_(state), quota_tree_(quota_tree), departures_(state.roles) {}

  bool has_open_transaction() const { return open_transaction_count_ > 0; }
  const DepartureTracker& departures() const { return departures_; }

  // For an offer or a task. Its agent must list it only between these two calls.
  void AddAllocation(const Allocation& allocation);
  void RemoveAllocation(const Allocation& allocation);
  // Lists `assignment` on its agent as nominated, and counts it in free resources and quota.
  void AddNominated(Assignment& assignment);
  // The caller removes `assignment` from its agent's list.
  void RemoveNominated(Assignment& assignment);

  // Sets whether preemption counts `victim` as gone.
  void SetDeparting(Task& victim, bool is_departing);
  void LogChange(const Allocation& allocation, ChangeLog::Type type) {
    state_.dirty.Record(
        {allocation.agent->slot, GetBranchIndex(*allocation.membership->role), type});
  }

  // Adds `count` waiting asks of `request`, or removes them if it is negative.
  void AddPending(RoleMembership& membership, const ResourceVector& request, Amount count);

  // `agent` must have no nominated allocations, unless the total is unchanged.
  void SetTotal(Agent& agent, Resources total);
  void SetUsable(Agent& agent, bool is_usable);
  void SetProperties(Agent& agent, Attributes attributes, std::vector<Taint> taints);
  // Both change a running task.
  void SetRules(Task& task, RefPtr<TaskRules> rules);
  void SetTerminating(Task& task);

 private:
  friend class Transaction;
  friend class ScopedProjection;

  // The part of an allocation that decides what else fits: free resources and quota. An
  // AddToTotals() and a RemoveFromTotals() of one allocation cancel out, in either order.
  void AddToTotals(const Allocation& allocation);
  void RemoveFromTotals(const Allocation& allocation);
  // Returns false if `allocation` was in that state already.
  bool SetExcluded(Allocation& allocation, bool is_excluded);

  // Counts a task or a nominated assignment for affinity and spread. An offer is not counted.
  void CountForRules(const Allocation& allocation, int sign);
  void CountAssumed(const Task& ask, const Agent& agent, int sign);
  void AssignMissingDevices(Agent& agent);

  void CheckNoTransaction() const;
  void AddAllocated(const Allocation& allocation, int sign);
  static void AddProjectedChange(const Allocation& allocation, int sign);
  void AddSharedAllocated(const Allocation& allocation, const Resource& volume, int sign);
  void ChangeFree(Agent& agent, const Resources& removed, const Resources& added);
  void RecomputeFree(Agent& agent);
  void AddTotal(const Agent& agent, const Resources& part, int sign);

  // The sizes at which a shared volume is allocated. They differ if an agent update resized it.
  class SharedSizes {
   public:
    void Count(Amount size, int sign);
    Amount GetLargest() const { return sizes_.empty() ? 0 : sizes_.back().first; }

   private:
    absl::InlinedVector<std::pair<Amount, uint32_t>, 1> sizes_;  // (size, count), ascending
  };

  ClusterState& state_;
  QuotaTree& quota_tree_;
  DepartureTracker departures_;
  uint32_t open_transaction_count_ = 0;
  // A sum counts a shared volume once, at its largest allocated size.
  absl::flat_hash_map<std::tuple<const ResourceVector*, const Agent*, const Kind*>, SharedSizes>
      shared_volumes_;
};

// Computes Agent::free() and Agent::overcommitted from the agent's total and allocations.
std::pair<Resources, Resources> ComputeFreeAndOvercommitted(const Agent& agent);

Resources GetFreeIgnoringNominations(const Agent& agent);
DeviceInventory GetDevicesIgnoringNominations(const Agent& agent);

}  // namespace allot
