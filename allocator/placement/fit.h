// The one function that decides whether an ask fits an agent. Placement, holds, preemption and
// explanations all call it. Quota is separate: see QuotaEnforcer.
#pragma once

#include "allocator/accounting/usage_tracker.h"
#include "allocator/resources/ask_resources.h"

namespace allot {

// The first rule that rejects the agent, in this order.
enum class Fit : uint8_t {
  kFits,
  // Static rules: they depend only on the agent's configuration.
  kUnusable,
  kRegion,
  kConstraints,
  kTaints,
  kMaintenance,
  // Dynamic rules: they depend on allocations.
  kHeld,
  kCapacity,
  kDevices,
  kPorts,
  // Domain rules: they depend on the tasks of other agents too.
  kTopology,
  kAffinity,
  kAntiAffinity,
  kSpread,
};

// The resources of an agent that an ask is checked against.
enum class CapacityView : uint8_t {
  kFree,
  kFreeIgnoringNominations,
  kTotal,          // as if the agent were empty
  kTotalIfUsable,  // as if it were also active and on the whitelist
};

// What CheckFit() needs to know about an ask.
struct FitQuery {
  static FitQuery ForAsk(const Task& ask, CapacityView view = CapacityView::kFree) {
    return {*ask.ask_class, ask.membership->role->path.get(), view, &ask};
  }

  const AskClass& ask_class;
  const RolePath* role = nullptr;  // null to allow the reservations of every role
  CapacityView view = CapacityView::kFree;
  const Task* ask = nullptr;  // null to ignore the domain rules
};

inline Fit ToFit(Mismatch mismatch) {
  constexpr std::array kFits = {Fit::kFits, Fit::kRegion, Fit::kConstraints, Fit::kTaints};
  return kFits[static_cast<size_t>(mismatch)];
}

// The domains, of which `ask`'s gang must stay in one; or null.
inline const DomainMap* FindRequiredDomains(const Task& ask) {
  return ask.gang != nullptr && ask.gang->topology ? ask.gang->topology->domains : nullptr;
}

// Whether affinity, anti-affinity or spread can reject `ask`, be it by its own rules or another's.
inline bool HasTaskDependentRules(const ClusterState& state, const Task& ask) {
  if (ask.rules && !ask.rules->required_domains.empty()) return true;
  return ask.rules && ask.rules->label_set ? !ask.rules->label_set->counters.empty()
                                           : !state.rules.counters().unlabeled_counters().empty();
}

inline bool HasDomainRules(const ClusterState& state, const Task& ask) {
  return HasTaskDependentRules(state, ask) || FindRequiredDomains(ask) != nullptr;
}

// The static rules but usability. They apply to offers too.
inline Fit CheckStatic(const ClusterState& state, const AgentSelector& selector,
                       const Agent& agent) {
  return ToFit(state.selectors.FindCachedMismatch(selector, agent.properties()));
}

Fit CheckFit(const ClusterState& state, const FitQuery& query, const Agent& agent);

inline bool Fits(const ClusterState& state, const FitQuery& query, const Agent& agent) {
  return CheckFit(state, query, agent) == Fit::kFits;
}

// Whether the nominated assignments of `group` could have their devices now, and satisfy their
// domain rules.
bool CanStartAsNominated(const ClusterState& state, UsageTracker& usage, const AskGroup& group);

// The number of copies of the ask that fit `agent` together. One must fit.
int32_t ComputeCopyCount(const FitQuery& query, const Agent& agent);
// Whether `ask` has an anti-affinity to itself that allows one copy on an agent.
bool ExcludesOwnCopies(const Task& ask, const Agent& agent);

// The amounts that `pool` lacks for `ask`.
ResourceVector ComputeShortfall(const Task& ask, const Resources& pool);
// The largest fraction of the cluster among those amounts.
double ComputeShortfallShare(const ClusterState& state, const Task& ask, const Resources& pool);

}  // namespace allot
