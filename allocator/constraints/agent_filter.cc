#include "allocator/constraints/agent_filter.h"

#include "allocator/constraints/taints.h"
#include "base/intern_key.h"
#include "base/status.h"

namespace allot {

Mismatch AgentFilter::Evaluate(const AgentProperties& agent) const {
  if (!where_.Matches(agent)) return Mismatch::kConstraints;
  if (selector_) return selector_->table->FindMismatch(*selector_, agent, tolerations_);
  return ToleratesAll(agent.agent_class->taints, tolerations_) ? Mismatch::kNone
                                                               : Mismatch::kTaints;
}

Mismatch AgentFilter::FindMismatch(const AgentProperties& agent) const {
  if (where_.tests_hostname() || (selector_ && selector_->constraints.tests_hostname())) {
    return Evaluate(agent);
  }
  const AgentClass& agent_class = *agent.agent_class;
  CacheEntry& entry = cache_[agent_class.index() % cache_.size()];
  if (entry.class_serial != agent_class.serial()) entry = {agent_class.serial(), Evaluate(agent)};
  return entry.mismatch;
}

absl::StatusOr<RefPtr<AgentFilter>> AgentFilterTable::Intern(
    const RefPtr<AgentSelector>& selector, const ConstraintGroups& where,
    const std::vector<Toleration>& tolerations) {
  std::string key;
  AppendToKey(key, selector ? selector->serial() : 0);
  AppendConstraintsToKey(key, where);
  AppendTolerationsToKey(key, tolerations);
  if (AgentFilter* existing = filters_.Find(key)) return RefPtr<AgentFilter>(existing);
  ALLOT_ASSIGN_OR_RETURN(expression, ConstraintExpression::Compile(where));
  return filters_.Add(key, selector, std::move(expression), tolerations);
}

}  // namespace allot
