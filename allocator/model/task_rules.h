// An ask's or a task's PlacementRules, compiled. Tasks with equal rules share one TaskRules.
#pragma once

#include "allocator/model/ask_class.h"
#include "allocator/model/task_counter.h"

namespace allot {

// An affinity, anti-affinity or spread rule.
struct DomainRule {
  enum class Type : uint8_t { kAffinity, kAntiAffinity, kSpread };

  Type type = Type::kAffinity;
  RefPtr<TaskCounter> counter;
  bool selects_self = false;
  uint32_t weight = 0;  // 0 for a requirement
  // Of kAffinity: the rules with equal values have the same selector.
  uint32_t selector_id = 0;
  // Of kSpread.
  int64_t max_skew = 1;
  uint32_t min_domains = 0;
};

struct WeightedFilter {
  RefPtr<AgentFilter> filter;
  uint32_t weight = 0;
};

// A SearchCursor that also skips the agents that domain rules have rejected.
struct DomainRuleCursor {
  // What the position is valid for.
  RefPtr<AskClass> ask_class;
  RefPtr<RolePath> role;
  absl::InlinedVector<uint64_t, 6> signature;  // see ComputeRuleSignature()
  SearchCursor position;
};

struct TaskRules : Interned {
  bool HasPreferences() const { return !preferred_agents.empty() || !preferred_domains.empty(); }

  int32_t CountAntiAffinitiesTo(const TaskCounter& counter) const {
    return static_cast<int32_t>(
        std::ranges::count_if(required_domains, [&](const DomainRule& rule) {
          return rule.type == DomainRule::Type::kAntiAffinity && rule.counter.get() == &counter;
        }));
  }

  SharedPlacementRules spec;
  RefPtr<AgentSelector> selector;  // of the subscription that it was compiled for, if any
  RefPtr<AgentFilter> filter;      // null without `where` and tolerations
  PortRequest ports;
  RefPtr<LabelSet> label_set;  // null without labels
  std::vector<DomainRule> required_domains;
  std::vector<DomainRule> preferred_domains;
  std::vector<WeightedFilter> preferred_agents;
  DomainRuleCursor cursor;            // for the agents that fit
  DomainRuleCursor preferred_cursor;  // for those that also meet every preference
};

// The levels that a gang's members gave, as indexes into Options::topology.
struct GangTopology {
  std::optional<size_t> required_level;
  std::optional<size_t> preferred_level;
  // If not null, all members must be in one of these domains: in `pinned_domain`, if that is set.
  const DomainMap* domains = nullptr;
  const Domain* pinned_domain = nullptr;
  // The members that transactions assume, and the agent of the first.
  uint32_t assumed_count = 0;
  uint32_t assumed_slot = 0;
};

}  // namespace allot
