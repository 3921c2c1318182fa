#include "allocator/constraints/agent_selector.h"

#include "allocator/constraints/taints.h"
#include "base/intern_key.h"
#include "base/status.h"

namespace allot {
namespace {

std::string MakeSelectorKey(const Subscription& subscription, const FrameworkSpec& framework) {
  std::string key;
  AppendToKey(key, framework.can.gpus, framework.can.remote);
  AppendConstraintsToKey(key, subscription.where);
  AppendTolerationsToKey(key, framework.tolerations);
  if (!subscription.minimums) return key;
  AppendToKey(key, subscription.minimums->size());
  for (const Quantities& minimum : *subscription.minimums) {
    AppendToKey(key, minimum.size());
    for (const auto& [name, amount] : minimum) AppendToKey(key, name, amount);
  }
  return key;
}

}  // namespace

AgentSelector::~AgentSelector() {
  table->newest_first_[constraints.tests_hostname() ? 1 : 0].erase(list_position);
}

absl::StatusOr<RefPtr<AgentSelector>> SelectorTable::Intern(const Subscription& subscription,
                                                            const FrameworkSpec& framework) {
  const std::string key = MakeSelectorKey(subscription, framework);
  if (AgentSelector* existing = selectors_.Find(key)) return RefPtr<AgentSelector>(existing);
  ALLOT_ASSIGN_OR_RETURN(
      minimums, InternMinimums(subscription.minimums.value_or(options_.min_allocatable), catalog_));
  ALLOT_ASSIGN_OR_RETURN(constraints, ConstraintExpression::Compile(subscription.where));
  ALLOT_RETURN_IF_ERROR(CheckTolerations(framework.tolerations));
  auto& list = newest_first_[constraints.tests_hostname() ? 1 : 0];
  RefPtr<AgentSelector> selector = selectors_.Add(key);
  selector->constraints = std::move(constraints);
  selector->tolerations = framework.tolerations;
  selector->accepts_remote_regions = framework.can.remote;
  selector->offer_requirements = {std::move(minimums), framework.can.gpus || !options_.gpu_filter};
  selector->table = this;
  selector->list_position = list.insert(list.begin(), selector.get());
  return selector;
}

Mismatch SelectorTable::FindMismatch(const AgentSelector& selector, const AgentProperties& agent,
                                     std::span<const Toleration> more_tolerations) const {
  if (!MatchesRegion(selector, agent)) return Mismatch::kRegion;
  if (!selector.constraints.Matches(agent)) return Mismatch::kConstraints;
  return ToleratesAll(agent.agent_class->taints, selector.tolerations, more_tolerations)
             ? Mismatch::kNone
             : Mismatch::kTaints;
}

void SelectorTable::RefreshMatchCache(const AgentProperties& agent, bool by_hostname,
                                      SelectorMatchCache& cache) const {
  for (const AgentSelector* selector : newest_first_[by_hostname ? 1 : 0]) {
    if (selector->serial() <= cache.last_serial) break;
    cache.matches.Set(selector->index(), Evaluate(*selector, agent));
  }
  cache.last_serial = selectors_.last_serial();
}

}  // namespace allot
