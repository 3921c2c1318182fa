// The static rules of an ask that has constraints or tolerations of its own.
#pragma once

#include <array>

#include "allocator/constraints/agent_selector.h"

namespace allot {

// Unlike an AgentSelector it is evaluated only on demand, so that there may be many.
class AgentFilter : public Interned {
 public:
  // `selector` may be null.
  AgentFilter(RefPtr<AgentSelector> selector, ConstraintExpression where,
              std::vector<Toleration> tolerations)
      : selector_(std::move(selector)),
        where_(std::move(where)),
        tolerations_(std::move(tolerations)) {}

  // The first rule, of its own and its selector's, that rejects the agent.
  Mismatch FindMismatch(const AgentProperties& agent) const;
  bool Matches(const AgentProperties& agent) const {
    return FindMismatch(agent) == Mismatch::kNone;
  }

 private:
  struct CacheEntry {
    uint64_t class_serial = 0;
    Mismatch mismatch = Mismatch::kNone;
  };

  Mismatch Evaluate(const AgentProperties& agent) const;

  const RefPtr<AgentSelector> selector_;
  const ConstraintExpression where_;
  const std::vector<Toleration> tolerations_;
  mutable std::array<CacheEntry, 16> cache_;  // direct-mapped, by the agent class's index
};

class AgentFilterTable {
 public:
  absl::StatusOr<RefPtr<AgentFilter>> Intern(const RefPtr<AgentSelector>& selector,
                                             const ConstraintGroups& where,
                                             const std::vector<Toleration>& tolerations);

 private:
  InternTable<AgentFilter> filters_;
};

}  // namespace allot
