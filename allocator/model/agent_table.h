// Owns the agents. Its setters invalidate the caches that depend on them.
#pragma once

#include <vector>

#include "allocator/model/dirty_tracker.h"
#include "base/id_table.h"

namespace allot {

class AgentTable {
 public:
  AgentTable(const Options& options, DirtyTracker& dirty, DomainTable& domains)
      : options_(options), dirty_(dirty), domains_(domains) {}

  size_t size() const { return by_id_.size(); }
  size_t slot_count() const { return by_slot_.size(); }
  size_t held_count() const { return held_count_; }
  size_t maintenance_count() const { return maintenance_count_; }
  // False only if `request` exceeds every agent's total.
  bool MayFitAnyAgent(const ResourceRequest& request) const {
    return max_total_.Covers(request.amounts);
  }
  // Changes when a reservation changes, or MayFitAnyAgent() may have changed.
  uint64_t totals_version() const { return totals_version_; }
  Agent* Find(absl::string_view id) const { return by_id_.Find(id); }
  // Null if the slot is vacant.
  Agent* At(uint32_t slot) const { return by_slot_[slot]; }
  void PrefetchSlot(uint32_t slot) const {
    PrefetchLine(static_cast<const void*>(&by_slot_[slot]));
  }
  // In slot order, which is deterministic.
  template <class Visit>
  void ForEach(Visit visit) const {
    for (Agent* agent : by_slot_) {
      if (agent != nullptr) visit(*agent);
    }
  }

  // The new agent is unusable and has no resources. Moves all but the resources out of `spec`.
  Agent& Add(AgentSpec& spec);
  void Remove(Agent& agent);
  // Call it through MaintenanceStore.
  void SetMaintenance(Agent& agent, const std::optional<Unavailability>& window);

  // Call the other setters through UsageTracker, which keeps the sums over agents.
  void SetProperties(Agent& agent, Attributes attributes, std::vector<Taint> taints);
  static void AddUsedDevices(Agent& agent, const DeviceShares& shares, int sign) {
    agent.devices_.AddUsed(shares, sign);
  }
  void SetUsable(Agent& agent, bool is_usable);
  void SetTotal(Agent& agent, Resources total, const Resources& removed, const Resources& added);
  void ChangeFree(Agent& agent, const Resources& removed, const Resources& added) {
    if (!removed.empty()) agent.free_ -= removed;
    if (!added.empty()) agent.free_ += added;
    dirty_.Record(AgentChange::kTentativeFree, agent);
  }
  // Counts an allocation that blocks the agent. `sign` is 1, or -1 to remove it.
  void AddBlockingAllocation(Agent& agent, int sign);

  // Replaces the agent's free resources with intern(them), an equal value.
  template <class Intern>
  static void InternFree(Agent& agent, Intern& intern) {
    intern(agent.free_);
  }

 private:
  RefPtr<AgentClass> InternClass(std::string region, std::string zone, Attributes attributes,
                                 std::vector<Taint> taints);

  const Options& options_;
  DirtyTracker& dirty_;
  DomainTable& domains_;
  uint64_t last_properties_version_ = 0;
  InternTable<AgentClass> classes_;
  IdTable<Agent> by_id_;
  std::vector<Agent*> by_slot_;
  std::vector<uint32_t> vacant_slots_;
  size_t held_count_ = 0;
  size_t maintenance_count_ = 0;
  uint64_t totals_version_ = 0;
  ResourceVector max_total_;  // for each name, the largest total that an agent has ever had
};

}  // namespace allot
