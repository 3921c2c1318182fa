#include "allocator/model/rule_table.h"

#include "allocator/constraints/taints.h"
#include "allocator/resources/identifiers.h"
#include "base/intern_key.h"
#include "base/status.h"

namespace allot {
namespace {

template <class Rule>
void AppendDomainRuleToKey(std::string& key, const Rule& rule) {
  AppendToKey(key, rule.topology_key, rule.weight, rule.selector.all_frameworks);
  AppendConstraintsToKey(key, rule.selector.where);
}

void AppendRulesToKey(std::string& key, const PlacementRules& spec) {
  AppendConstraintsToKey(key, spec.where);
  AppendTolerationsToKey(key, spec.tolerations);
  AppendToKey(key, spec.required_topology, spec.preferred_topology, spec.port_count,
              spec.ports.size(), spec.labels.size(), spec.affinity.size(),
              spec.anti_affinity.size(), spec.spread.size());
  for (const Range& range : spec.ports) AppendToKey(key, range.begin, range.end);
  for (const auto& [name, value] : spec.labels) AppendToKey(key, name, value);
  for (const AffinityRule& rule : spec.affinity) AppendDomainRuleToKey(key, rule);
  for (const AffinityRule& rule : spec.anti_affinity) AppendDomainRuleToKey(key, rule);
  for (const SpreadRule& rule : spec.spread) {
    AppendDomainRuleToKey(key, rule);
    AppendToKey(key, rule.max_skew, rule.min_domains, rule.honor_taints,
                rule.eligible_agents.has_value());
    if (rule.eligible_agents) AppendConstraintsToKey(key, *rule.eligible_agents);
  }
  for (const AgentPreference& preference : spec.preferences) {
    AppendToKey(key, preference.weight);
    AppendConstraintsToKey(key, {preference.all});
  }
}

absl::Status CheckPreferenceWeight(uint32_t weight, uint32_t min_weight) {
  if (weight >= min_weight && weight <= kMaxPreferenceWeight) return absl::OkStatus();
  return OutOfRangeError("a preference's weight must be from 1 to ", kMaxPreferenceWeight, ", not ",
                         weight);
}

absl::Status CheckRulesSpec(const PlacementRules& spec) {
  ALLOT_RETURN_IF_ERROR(CheckTolerations(spec.tolerations));
  ALLOT_RETURN_IF_ERROR(CheckRuleCount("labels", spec.labels.size()));
  ALLOT_RETURN_IF_ERROR(CheckRuleCount("affinity, spread and preference rules",
                                       spec.affinity.size() + spec.anti_affinity.size() +
                                           spec.spread.size() + spec.preferences.size()));
  for (const auto& [name, value] : spec.labels) {
    ALLOT_RETURN_IF_ERROR(CheckId("label name", name));
    ALLOT_RETURN_IF_ERROR(CheckLength("label value", value));
  }
  return absl::OkStatus();
}

absl::Status CheckDistinct(absl::string_view option, std::vector<std::string> names) {
  ALLOT_RETURN_IF_ERROR(CheckRuleCount(absl::StrCat("names in `", option, "`"), names.size()));
  std::ranges::sort(names);
  const auto duplicate = std::ranges::adjacent_find(names);
  if (duplicate == names.end()) return absl::OkStatus();
  return InvalidArgumentError(Quoted(*duplicate), " is given twice in `", option, "`");
}

}  // namespace

absl::Status CheckPlacementOptions(const Options& options) {
  for (const std::string& name : options.devices) ALLOT_RETURN_IF_ERROR(CheckResourceName(name));
  for (const std::string& level : options.topology) {
    ALLOT_RETURN_IF_ERROR(CheckId("topology level", level));
    ALLOT_RETURN_IF_ERROR(PropertyKey::Parse(level).status());
  }
  ALLOT_RETURN_IF_ERROR(CheckDistinct("devices", options.devices));
  return CheckDistinct("topology", options.topology);
}

RuleTable::RuleTable(const Options& options, DomainTable& domains, const AgentTable& agents)
    : domains_(domains), agents_(agents) {
  DomainMap::Spec spec;
  for (const std::string& level : options.topology) {
    spec.keys.push_back(PropertyKey::Parse(level).value());
    levels_.push_back(domains_.Intern(spec, agents_));
  }
}

absl::StatusOr<RefPtr<TaskRules>> RuleTable::Intern(const SharedPlacementRules& spec,
                                                    const Framework& framework,
                                                    const RefPtr<AgentSelector>& selector) {
  if (spec == nullptr) return RefPtr<TaskRules>();
  std::string key;
  AppendToKey(key, framework.id, selector ? selector->serial() : 0);
  const size_t prefix_size = key.size();
  AppendRulesToKey(key, *spec);
  if (TaskRules* existing = rules_.Find(key)) return RefPtr<TaskRules>(existing);
  if (key.size() - prefix_size > limits::kMaxRuleBytes) {
    return OutOfRangeError("the placement rules are past the limit of ", limits::kMaxRuleBytes,
                           " bytes");
  }
  ALLOT_RETURN_IF_ERROR(CheckRulesSpec(*spec));
  RefPtr<TaskRules> rules = rules_.Add(key);
  rules->spec = spec;
  rules->selector = selector;
  ALLOT_RETURN_IF_ERROR(Compile(framework, *rules));
  return rules;
}

absl::StatusOr<RefPtr<TaskRules>> RuleTable::InternForNewAsk(const SharedPlacementRules& spec,
                                                             const RoleMembership& membership) {
  if (spec == nullptr) return RefPtr<TaskRules>();
  max_map_count_ = limits::kMaxDomainEntries / std::max<size_t>(agents_.size(), 4096);
  auto rules = Intern(spec, *membership.framework, membership.selector());
  max_map_count_ = SIZE_MAX;
  return rules;
}

absl::Status RuleTable::Compile(const Framework& framework, TaskRules& rules) {
  const PlacementRules& spec = *rules.spec;
  if (!spec.where.empty() || !spec.tolerations.empty()) {
    ALLOT_ASSIGN_OR_RETURN(filter, filters_.Intern(rules.selector, spec.where, spec.tolerations));
    rules.filter = std::move(filter);
  }
  ALLOT_ASSIGN_OR_RETURN(ports, MakePortRequest(spec.port_count, spec.ports));
  rules.ports = std::move(ports);
  if (!spec.labels.empty()) rules.label_set = counters_.InternLabels(framework, spec.labels);
  using enum DomainRule::Type;
  ALLOT_RETURN_IF_ERROR(AddAffinityRules(framework, kAffinity, spec.affinity, rules));
  ALLOT_RETURN_IF_ERROR(AddAffinityRules(framework, kAntiAffinity, spec.anti_affinity, rules));
  for (const SpreadRule& rule : spec.spread)
    ALLOT_RETURN_IF_ERROR(AddSpreadRule(framework, rule, rules));
  for (const AgentPreference& preference : spec.preferences) {
    ALLOT_RETURN_IF_ERROR(CheckPreferenceWeight(preference.weight, 1));
    ALLOT_ASSIGN_OR_RETURN(filter, filters_.Intern({}, {preference.all}, {{"*"}}));
    rules.preferred_agents.push_back({std::move(filter), preference.weight});
  }
  return absl::OkStatus();
}

absl::Status RuleTable::AddAffinityRules(const Framework& framework, DomainRule::Type type,
                                         const std::vector<AffinityRule>& specs, TaskRules& rules) {
  for (const AffinityRule& spec : specs) {
    const auto first = std::ranges::find(specs, spec.selector, &AffinityRule::selector);
    ALLOT_RETURN_IF_ERROR(AddDomainRule(
        framework, spec, {},
        {.type = type, .selector_id = static_cast<uint32_t>(first - specs.begin())}, rules));
  }
  return absl::OkStatus();
}

absl::Status RuleTable::AddSpreadRule(const Framework& framework, const SpreadRule& spec,
                                      TaskRules& rules) {
  if (spec.max_skew == 0) return OutOfRangeError("max_skew must be at least 1");
  DomainMap::Spec map_spec;
  for (const SpreadRule& other : rules.spec->spread) {
    if (spec.weight != 0 || other.weight != 0 || other.topology_key == spec.topology_key) continue;
    ALLOT_ASSIGN_OR_RETURN(key, PropertyKey::Parse(other.topology_key));
    map_spec.required_keys.push_back(std::move(key));
  }
  const ConstraintGroups& where = spec.eligible_agents ? *spec.eligible_agents : rules.spec->where;
  RefPtr<AgentSelector> selector = spec.eligible_agents ? RefPtr<AgentSelector>() : rules.selector;
  std::vector<Toleration> tolerations = {{"*"}};
  if (spec.honor_taints) {
    tolerations = rules.spec->tolerations;
    if (rules.selector) {
      const std::vector<Toleration>& inherited = rules.selector->tolerations;
      tolerations.insert(tolerations.end(), inherited.begin(), inherited.end());
    }
  }
  ALLOT_ASSIGN_OR_RETURN(filter, filters_.Intern(selector, where, tolerations));
  map_spec.filter = std::move(filter);
  return AddDomainRule(framework, spec, std::move(map_spec),
                       {.type = DomainRule::Type::kSpread,
                        .max_skew = spec.max_skew,
                        .min_domains = spec.min_domains},
                       rules);
}

template <class Spec>
absl::Status RuleTable::AddDomainRule(const Framework& framework, const Spec& spec,
                                      DomainMap::Spec map_spec, DomainRule rule, TaskRules& rules) {
  ALLOT_RETURN_IF_ERROR(CheckPreferenceWeight(spec.weight, 0));
  ALLOT_ASSIGN_OR_RETURN(key, PropertyKey::Parse(spec.topology_key));
  map_spec.keys = {std::move(key)};
  RefPtr<DomainMap> map = domains_.Intern(std::move(map_spec), agents_, max_map_count_);
  if (!map) {
    return OutOfRangeError("the key ", Quoted(spec.topology_key), " is past the limit of ",
                           max_map_count_,
                           " distinct keys of affinity and spread rules in a cluster of this size");
  }
  ALLOT_ASSIGN_OR_RETURN(
      counter, counters_.InternCounter(std::move(map), framework, spec.selector, agents_));
  rule.selects_self = counter->Selects(&framework, rules.spec->labels);
  rule.counter = std::move(counter);
  rule.weight = spec.weight;
  (spec.weight == 0 ? rules.required_domains : rules.preferred_domains).push_back(std::move(rule));
  return absl::OkStatus();
}

void RuleTable::AddCounts(const Task& task, uint32_t slot, TaskCount change) {
  ForEachSelectingCounter(task.rules.get(), task.membership->framework,
                          [&](TaskCounter& counter) { counter.AddMatches(slot, change); });
  if (!task.rules) return;
  if (LabelSet* label_set = task.rules->label_set.get()) {
    TaskCount& count = label_set->by_slot[slot];
    count.running += change.running;
    count.nominated += change.nominated;
    count.terminating += change.terminating;
    if (count == TaskCount()) label_set->by_slot.erase(slot);
  }
  for (const DomainRule& rule : task.rules->required_domains) {
    if (rule.type == DomainRule::Type::kAntiAffinity)
      rule.counter->AddRepelling(slot, change.GetTotal());
  }
}

}  // namespace allot
