#include "allocator/placement/domain_rules.h"

namespace allot {
namespace {

using RuleType = DomainRule::Type;

// Up to this many agents are compared directly, without the index.
constexpr size_t kMaxConfiningAgents = 256;

std::span<const DomainRule> GetRequiredRules(const Task& ask) {
  return ask.rules ? ask.rules->required_domains : std::span<const DomainRule>();
}

// Calls visit(rule) for the required rules and, with kRequire, for the preferred ones.
template <class Visit>
void ForEachDomainRule(const Task& ask, Preferences preferences, Visit visit) {
  std::ranges::for_each(GetRequiredRules(ask), visit);
  if (preferences == Preferences::kRequire)
    std::ranges::for_each(ask.rules->preferred_domains, visit);
}

// The first task of a group that selects itself has no other to join.
bool IsFirstOfAffinityGroup(const Task& ask, const DomainRule& rule) {
  if (rule.weight > 0) return rule.counter->populated_count() == 0;
  return rule.selects_self &&
         std::ranges::none_of(GetRequiredRules(ask), [&](const DomainRule& other) {
           return other.type == RuleType::kAffinity && other.selector_id == rule.selector_id &&
                  other.counter->populated_count() > 0;
         });
}

int64_t GetSpreadMinimum(const DomainRule& rule) {
  return rule.counter->map().domains().size() < rule.min_domains ? 0
                                                                 : rule.counter->GetMinRunning();
}

// `domain` is null for an agent that is in none.
bool SatisfiesRule(const Task& ask, const DomainRule& rule, const Domain* domain) {
  if (domain == nullptr) return rule.type == RuleType::kAntiAffinity;
  const TaskCount count = rule.counter->GetCounts(*domain).matches;
  if (rule.type == RuleType::kAntiAffinity) return count.GetTotal() == 0;
  if (rule.type == RuleType::kAffinity)
    return count.running > 0 || IsFirstOfAffinityGroup(ask, rule);
  const int64_t skew = count.GetTotal() - GetSpreadMinimum(rule);
  return rule.weight > 0 ? skew <= 0 : skew + (rule.selects_self ? 1 : 0) <= rule.max_skew;
}

const Domain* FindRuleDomain(const DomainRule& rule, const Agent& agent) {
  return rule.counter->map().Find(agent.slot);
}

bool IsRepelled(const ClusterState& state, const Task& ask, const Agent& agent) {
  bool is_repelled = false;
  state.rules.ForEachSelectingCounter(
      ask.rules.get(), ask.membership->framework, [&](const TaskCounter& counter) {
        const Domain* domain =
            counter.has_repelling_tasks() ? counter.map().Find(agent.slot) : nullptr;
        is_repelled =
            is_repelled || (domain != nullptr && counter.GetCounts(*domain).repelling > 0);
      });
  return is_repelled;
}

}  // namespace

const Domain* FindGangDomain(const Gang& gang) {
  const GangTopology* topology = gang.topology.get();
  if (topology == nullptr || topology->domains == nullptr) return nullptr;
  if (topology->pinned_domain != nullptr) return topology->pinned_domain;
  for (const Task* member : gang.running) {
    if (!member->is_victim && !member->is_excluded)
      return topology->domains->Find(member->agent->slot);
  }
  return topology->assumed_count > 0 ? topology->domains->Find(topology->assumed_slot) : nullptr;
}

const DomainRule* FindViolatedRule(const Task& ask, const Agent& agent, CapacityView view) {
  for (const DomainRule& rule : GetRequiredRules(ask)) {
    const Domain* domain = FindRuleDomain(rule, agent);
    // The end of other tasks can satisfy any rule but an affinity.
    if (view != CapacityView::kFree && rule.type != RuleType::kAffinity && domain != nullptr)
      continue;
    if (!SatisfiesRule(ask, rule, domain)) return &rule;
  }
  return nullptr;
}

Fit CheckDomainRules(const ClusterState& state, const Task& ask, const Agent& agent,
                     CapacityView view) {
  if (const DomainMap* domains = FindRequiredDomains(ask)) {
    const Domain* domain = domains->Find(agent.slot);
    const Domain* gang_domain = FindGangDomain(*ask.gang);
    if (domain == nullptr || (gang_domain != nullptr && domain != gang_domain))
      return Fit::kTopology;
  }
  if (const DomainRule* rule = FindViolatedRule(ask, agent, view)) {
    if (rule->type == RuleType::kSpread) return Fit::kSpread;
    return rule->type == RuleType::kAffinity ? Fit::kAffinity : Fit::kAntiAffinity;
  }
  return view == CapacityView::kFree && IsRepelled(state, ask, agent) ? Fit::kAntiAffinity
                                                                      : Fit::kFits;
}

bool AwaitsAffinityTarget(const Task& ask) {
  return std::ranges::any_of(GetRequiredRules(ask), [](const DomainRule& rule) {
    return rule.type == RuleType::kAffinity && !rule.selects_self &&
           rule.counter->populated_count() == 0;
  });
}

bool SatisfiesRuleOn(const Task& ask, const DomainRule& rule, const Agent& agent) {
  return SatisfiesRule(ask, rule, FindRuleDomain(rule, agent));
}

bool MeetsAllPreferences(const Task& ask, const Agent& agent) {
  return std::ranges::all_of(ask.rules->preferred_agents,
                             [&](const WeightedFilter& item) {
                               return item.filter->Matches(agent.properties());
                             }) &&
         std::ranges::all_of(ask.rules->preferred_domains, [&](const DomainRule& rule) {
           return SatisfiesRuleOn(ask, rule, agent);
         });
}

double ComputePreferenceScore(const Task& ask, const Agent& agent) {
  double score = 0;
  for (const auto& [filter, weight] : ask.rules->preferred_agents) {
    if (filter->Matches(agent.properties())) score += weight;
  }
  for (const DomainRule& rule : ask.rules->preferred_domains) {
    const Domain* domain = FindRuleDomain(rule, agent);
    if (SatisfiesRule(ask, rule, domain)) {
      score += rule.weight;
    } else if (domain != nullptr && rule.type != RuleType::kAffinity) {
      // Of the domains that have too many tasks, the one with the fewest is best.
      const int64_t minimum = rule.type == RuleType::kSpread ? GetSpreadMinimum(rule) : 0;
      const int64_t skew = rule.counter->GetCounts(*domain).matches.GetTotal() - minimum;
      score += rule.weight / static_cast<double>(4 * skew);
    }
  }
  return score;
}

absl::InlinedVector<uint64_t, 6> ComputeRuleSignature(const ClusterState& state, const Task& ask,
                                                      Preferences preferences) {
  absl::InlinedVector<uint64_t, 6> signature = {state.domains.version(),
                                                state.rules.counters().repelling_decrease_count()};
  ForEachDomainRule(ask, preferences, [&](const DomainRule& rule) {
    const TaskCounter& counter = *rule.counter;
    const bool is_affinity = rule.type == RuleType::kAffinity;
    signature.push_back(is_affinity ? counter.populate_count() : counter.decrease_count());
    if (is_affinity) signature.push_back(counter.populated_count() == 0 ? 1 : 0);
    if (rule.type == RuleType::kSpread) signature.push_back(GetSpreadMinimum(rule));
  });
  if (const DomainMap* domains = FindRequiredDomains(ask)) {
    const Domain* gang_domain = FindGangDomain(*ask.gang);
    signature.insert(signature.end(),
                     {domains->serial(), gang_domain != nullptr ? gang_domain->serial() : 0});
  }
  return signature;
}

void AddRuleTags(const AgentTags& tags, const Task& ask, const DomainRule& rule, TagQuery& query) {
  const DomainMap& map = rule.counter->map();
  const std::optional<uint32_t> offset = tags.FindDomainOffset(map);
  // An agent that is in no domain has no bit, and satisfies an anti-affinity.
  if (!offset || (rule.type == RuleType::kAntiAffinity && !map.HasAllAgents())) return;
  uint64_t bits = 0;
  for (uint32_t index = 0; index < map.domains().index_end(); ++index) {
    const Domain* domain = map.domains().At(index);
    if (domain != nullptr && SatisfiesRule(ask, rule, domain))
      bits |= AgentTags::GetDomainBit(*offset, *domain);
  }
  query.AddDomainBits(bits);
}

TagQuery MakeTagQuery(const AgentTags& tags, const Task& ask, Preferences preferences) {
  TagQuery query;
  if (const DomainMap* domains = FindRequiredDomains(ask)) {
    const Domain* gang_domain = FindGangDomain(*ask.gang);
    const std::optional<uint32_t> offset = tags.FindDomainOffset(*domains);
    if (gang_domain != nullptr && offset)
      query.AddDomainBits(AgentTags::GetDomainBit(*offset, *gang_domain));
  }
  ForEachDomainRule(ask, preferences,
                    [&](const DomainRule& rule) { AddRuleTags(tags, ask, rule, query); });
  if (preferences == Preferences::kIgnore) return query;
  for (const WeightedFilter& item : ask.rules->preferred_agents) {
    query.filter_bits |= tags.GetFilterBit(item.filter.get());
  }
  return query;
}

std::optional<std::vector<Agent*>> ListConfiningAgents(const Task& ask) {
  const Domain* gang_domain = ask.gang != nullptr ? FindGangDomain(*ask.gang) : nullptr;
  if (gang_domain != nullptr && gang_domain->agents.size() <= kMaxConfiningAgents) {
    return std::vector(gang_domain->agents.begin(), gang_domain->agents.end());
  }
  for (const DomainRule& rule : GetRequiredRules(ask)) {
    const TaskCounter& counter = *rule.counter;
    if (rule.type != RuleType::kAffinity || counter.by_domain().size() > kMaxConfiningAgents ||
        IsFirstOfAffinityGroup(ask, rule)) {
      continue;
    }
    std::vector<Agent*> agents;
    const auto append_agents = [&](const auto& entry) {
      const auto& members = counter.map().domains().At(entry.first)->agents;
      if (agents.size() + members.size() > kMaxConfiningAgents) return false;
      agents.insert(agents.end(), members.begin(), members.end());
      return true;
    };
    if (!std::ranges::all_of(counter.by_domain(), append_agents)) continue;
    std::ranges::sort(agents, {}, &Agent::slot);
    return agents;
  }
  return std::nullopt;
}

std::vector<Task*> ListConflictingTasks(const ClusterState& state, const Task& ask,
                                        const Agent& agent) {
  std::vector<Task*> tasks;
  const auto append_tasks_if = [&](const Domain& domain, const auto& conflicts) {
    for (const Agent* member : domain.agents) {
      for (Task* task : member->tasks) {
        if (!task->is_excluded && conflicts(*task)) tasks.push_back(task);
      }
    }
  };
  for (const DomainRule& rule : GetRequiredRules(ask)) {
    const Domain* domain = FindRuleDomain(rule, agent);
    if (domain == nullptr || rule.type == RuleType::kAffinity || SatisfiesRule(ask, rule, domain))
      continue;
    append_tasks_if(*domain, [&](const Task& task) {
      return rule.counter->Selects(task.membership->framework, GetLabels(task));
    });
  }
  state.rules.ForEachSelectingCounter(
      ask.rules.get(), ask.membership->framework, [&](const TaskCounter& counter) {
        const Domain* domain = counter.map().Find(agent.slot);
        if (domain == nullptr || counter.GetCounts(*domain).repelling == 0) return;
        append_tasks_if(*domain, [&](const Task& task) {
          return task.rules && task.rules->CountAntiAffinitiesTo(counter) > 0;
        });
      });
  std::ranges::sort(tasks, {}, &Task::sequence_number);
  tasks.erase(std::unique(tasks.begin(), tasks.end()), tasks.end());
  return tasks;
}

}  // namespace allot
