// Validates and compiles placement rules, and keeps the counts that they depend on.
#pragma once

#include "allocator/model/agent_table.h"
#include "allocator/model/framework.h"

namespace allot {

class RuleTable {
 public:
  RuleTable(const Options& options, DomainTable& domains, const AgentTable& agents);

  // Returns null if `spec` is null. `selector` is null if the framework is not subscribed to the
  // task's role. No transaction may be open.
  absl::StatusOr<RefPtr<TaskRules>> Intern(const SharedPlacementRules& spec,
                                           const Framework& framework,
                                           const RefPtr<AgentSelector>& selector);
  // The same, but also enforces limits::kMaxDomainEntries.
  absl::StatusOr<RefPtr<TaskRules>> InternForNewAsk(const SharedPlacementRules& spec,
                                                    const RoleMembership& membership);
  // The domains of a level of Options::topology, by its index.
  const DomainMap& GetLevel(size_t level) const { return *levels_[level]; }
  size_t level_count() const { return levels_.size(); }
  const TaskCounterTable& counters() const { return counters_; }

  // Adds `change` to the counts of `task`'s labels and anti-affinity on `agent`. UsageTracker calls
  // it. `task` is a waiting ask if it is only nominated or assumed there.
  void CountTask(const Task& task, const Agent& agent, TaskCount change) {
    if (task.rules || !counters_.unlabeled_counters().empty()) AddCounts(task, agent.slot, change);
  }
  // Calls visit(counter) for each counter that selects a task with these rules, which may be null.
  template <class Visit>
  void ForEachSelectingCounter(const TaskRules* rules, const Framework* framework,
                               Visit visit) const {
    if (rules != nullptr && rules->label_set) {
      for (TaskCounter* counter : rules->label_set->counters) visit(*counter);
      return;
    }
    for (TaskCounter* counter : counters_.unlabeled_counters()) {
      if (counter->IsInScope(framework)) visit(*counter);
    }
  }

 private:
  void AddCounts(const Task& task, uint32_t slot, TaskCount change);
  absl::Status Compile(const Framework& framework, TaskRules& rules);
  absl::Status AddAffinityRules(const Framework& framework, DomainRule::Type type,
                                const std::vector<AffinityRule>& specs, TaskRules& rules);
  absl::Status AddSpreadRule(const Framework& framework, const SpreadRule& spec, TaskRules& rules);
  template <class Spec>
  absl::Status AddDomainRule(const Framework& framework, const Spec& spec, DomainMap::Spec map_spec,
                             DomainRule rule, TaskRules& rules);

  DomainTable& domains_;
  const AgentTable& agents_;
  AgentFilterTable filters_;
  TaskCounterTable counters_;
  InternTable<TaskRules> rules_;
  std::vector<RefPtr<DomainMap>> levels_;
  size_t max_map_count_ = SIZE_MAX;  // lower during InternForNewAsk()
};

// Checks Options::devices and Options::topology.
absl::Status CheckPlacementOptions(const Options& options);

}  // namespace allot
