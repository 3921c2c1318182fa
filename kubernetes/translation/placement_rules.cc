#include "kubernetes/translation/placement_rules.h"

#include <allot/limits.h>

#include "base/status.h"
#include "kubernetes/translation/volume_rules.h"

namespace allot::kubernetes {
namespace {

constexpr char kRequiredField[] = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr char kPreferredField[] = "preferredDuringSchedulingIgnoredDuringExecution";
constexpr char kNamespaceLabel[] = "_namespace";
constexpr char kUnschedulableAttribute[] = "_unschedulable";
// Every agent has it, so its one domain is the whole cluster.
constexpr char kClusterAttribute[] = "_cluster";
constexpr char kWildcardIp[] = "0.0.0.0";
constexpr uint32_t kSoftSpreadWeight = 100;

std::string GetPortLabel(const std::string& port, const std::string& ip = "") {
  return absl::StrCat("_hostPort/", port, ip.empty() ? "" : "/", ip);
}

std::string GetClaimLabel(const std::string& claim_key) { return "_claim/" + claim_key; }

void AddAttribute(const std::string& name, const std::string& value,
                  google::protobuf::RepeatedPtrField<v1::Attribute>& attributes) {
  v1::Attribute& attribute = *attributes.Add();
  attribute.set_name(name);
  attribute.set_value(value);
}

v1::Taint::Effect ParseTaintEffect(absl::string_view effect) {
  if (effect == "PreferNoSchedule") return v1::Taint::PREFER_NO_SCHEDULE;
  return effect == "NoExecute" ? v1::Taint::NO_EXECUTE : v1::Taint::NO_SCHEDULE;
}

void AddTolerations(JsonView tolerations, v1::PlacementRules& rules) {
  for (const JsonView source : tolerations.AsArray()) {
    v1::Toleration& toleration = *rules.add_tolerations();
    toleration.set_key(source["key"].AsStringView().empty() ? "*" : source["key"].AsString());
    if (source["operator"].AsStringView() != "Exists") {
      toleration.set_value(source["value"].AsString());
    }
    if (const absl::string_view effect = source["effect"].AsStringView(); !effect.empty()) {
      toleration.set_effect(ParseTaintEffect(effect));
    }
  }
}

// spec.unschedulable is not sent as a taint, because nodeTaintsPolicy does not honor it.
bool ToleratesUnschedulable(const v1::Toleration& toleration) {
  return (toleration.key() == "*" || toleration.key() == "node.kubernetes.io/unschedulable") &&
         toleration.value().empty() && toleration.effect() == v1::Taint::NO_SCHEDULE;
}

// nodeSelector and the required node affinity.
ConstraintGroups TranslateNodeAffinity(JsonView spec) {
  ConstraintGroups groups =
      ParseNodeSelectorTerms(spec["affinity"]["nodeAffinity"][kRequiredField]["nodeSelectorTerms"]);
  for (const auto& [key, value] : spec["nodeSelector"].AsObject()) {
    if (groups.empty()) groups.Add();
    for (v1::AllConstraints& group : groups) {
      AddConstraint(ToNodeKey(key), v1::Constraint::IN, {value.AsString()}, group);
    }
  }
  return groups;
}

// Keeps the ask out of the domains that have a task with any of `labels`.
void AddExclusionRule(const char* topology_key, const std::vector<std::string>& labels,
                      v1::PlacementRules& rules) {
  if (labels.empty()) return;
  v1::AffinityRule& rule = *rules.add_anti_affinity();
  rule.set_topology_key(topology_key);
  rule.mutable_selector()->set_all_frameworks(true);
  for (const std::string& label : labels) {
    AddConstraint(label, v1::Constraint::EXISTS, {}, *rule.mutable_selector()->add_where());
  }
}

}  // namespace

RuleTranslator::RuleTranslator(const PodInfo& pod, const NamespaceTable& namespaces)
    : pod_(pod),
      namespaces_(namespaces),
      document_(ParseJson(pod.placement_json).value_or(nullptr)),
      spec_(document_) {}

void RuleTranslator::AddTaskRules(const std::vector<std::string>& exclusive_claims,
                                  v1::PlacementRules& rules) const {
  AddAttribute(kNamespaceLabel, pod_.namespace_name, *rules.mutable_labels());
  for (const auto& [key, value] : pod_.labels) AddAttribute(key, value, *rules.mutable_labels());
  absl::btree_set<std::string> markers;
  for (const auto& [port, ip] : pod_.host_ports) {
    markers.insert({GetPortLabel(port), GetPortLabel(port, ip)});
  }
  for (const std::string& claim : exclusive_claims) markers.insert(GetClaimLabel(claim));
  for (const std::string& marker : markers) AddAttribute(marker, "true", *rules.mutable_labels());
  for (const JsonView term : spec_["affinity"]["podAntiAffinity"][kRequiredField].AsArray()) {
    *rules.add_anti_affinity() = TranslateAffinityTerm(term, /*weight=*/0);
  }
}

absl::Status RuleTranslator::AddAskRules(const std::vector<std::string>& exclusive_claims,
                                         const ConstraintGroups& node_filter,
                                         v1::PlacementRules& rules) const {
  AddTolerations(spec_["tolerations"], rules);
  const ConstraintGroups node_affinity = TranslateNodeAffinity(spec_);
  if (static_cast<size_t>(node_affinity.size()) * node_filter.size() > kMaxConstraintGroups) {
    return OutOfRangeError("the node affinity of the pod and of its volumes has more than ",
                           kMaxConstraintGroups, " combinations of terms");
  }
  ConstraintGroups& where = *rules.mutable_where() = IntersectGroups(node_affinity, node_filter);
  if (std::ranges::none_of(rules.tolerations(), ToleratesUnschedulable)) {
    if (where.empty()) where.Add();
    for (v1::AllConstraints& group : where) {
      AddConstraint(kUnschedulableAttribute, v1::Constraint::ABSENT, {}, group);
    }
  }
  for (const JsonView term : spec_["affinity"]["nodeAffinity"][kPreferredField].AsArray()) {
    v1::AllConstraints group;
    AddNodeSelectorTerm(term["preference"], group);
    v1::AgentPreference& preference = *rules.add_preferences();
    *preference.mutable_all() = group.all();
    preference.set_weight(term["weight"].AsInteger());
  }
  AddPodAffinity(rules);
  AddSpread(node_affinity, rules);
  AddHostPortRule(rules);
  std::vector<std::string> claim_labels(exclusive_claims.size());
  std::ranges::transform(exclusive_claims, claim_labels.begin(), GetClaimLabel);
  AddExclusionRule(kClusterAttribute, claim_labels, rules);
  return absl::OkStatus();
}

void RuleTranslator::AddAffinitySelector(JsonView term, v1::AllConstraints& group) const {
  AddLabelSelector(term["labelSelector"], group);
  std::vector<std::string> names = term["namespaces"].AsStrings();
  if (term["namespaceSelector"].exists()) {
    v1::AllConstraints selector;
    AddLabelSelector(term["namespaceSelector"], selector);
    if (selector.all().empty()) return;
    for (const auto& [name, info] : namespaces_) {
      if (MatchesLabels(selector, info.labels)) names.push_back(name);
    }
  } else if (names.empty()) {
    names.push_back(pod_.namespace_name);
  }
  AddConstraint(kNamespaceLabel, v1::Constraint::IN, names, group);
}

v1::AffinityRule RuleTranslator::TranslateAffinityTerm(JsonView term, int64_t weight) const {
  v1::AffinityRule rule;
  rule.set_topology_key(ToNodeKey(term["topologyKey"].AsStringView()));
  rule.set_weight(weight);
  rule.mutable_selector()->set_all_frameworks(true);
  AddAffinitySelector(term, *rule.mutable_selector()->add_where());
  return rule;
}

void RuleTranslator::AddPodAffinity(v1::PlacementRules& rules) const {
  const JsonView affinity = spec_["affinity"];
  // kube-scheduler counts only the pods that match all the required terms.
  const auto required_terms = affinity["podAffinity"][kRequiredField].AsArray();
  v1::AllConstraints conjunction;
  for (const JsonView term : required_terms) AddAffinitySelector(term, conjunction);
  for (const JsonView term : required_terms) {
    v1::AffinityRule& rule = *rules.add_affinity() = TranslateAffinityTerm(term, /*weight=*/0);
    *rule.mutable_selector()->mutable_where(0) = conjunction;
  }
  for (const auto& [field, target] : {std::pair{"podAffinity", rules.mutable_affinity()},
                                      {"podAntiAffinity", rules.mutable_anti_affinity()}}) {
    for (const JsonView term : affinity[field][kPreferredField].AsArray()) {
      *target->Add() = TranslateAffinityTerm(term["podAffinityTerm"], term["weight"].AsInteger());
    }
  }
}

void RuleTranslator::AddSpread(const ConstraintGroups& node_affinity,
                               v1::PlacementRules& rules) const {
  for (const JsonView constraint : spec_["topologySpreadConstraints"].AsArray()) {
    v1::SpreadRule& rule = *rules.add_spread();
    rule.set_topology_key(ToNodeKey(constraint["topologyKey"].AsStringView()));
    rule.set_max_skew(constraint["maxSkew"].AsInteger());
    rule.set_min_domains(constraint["minDomains"].AsInteger());
    rule.set_honor_taints(constraint["nodeTaintsPolicy"].AsStringView() == "Honor");
    if (constraint["whenUnsatisfiable"].AsStringView() == "ScheduleAnyway") {
      rule.set_weight(kSoftSpreadWeight);
    }
    ConstraintGroups& eligible = *rule.mutable_eligible_agents()->mutable_where();
    if (constraint["nodeAffinityPolicy"].AsStringView() != "Ignore") eligible = node_affinity;

    rule.mutable_selector()->set_all_frameworks(true);
    v1::AllConstraints& selector = *rule.mutable_selector()->add_where();
    AddLabelSelector(constraint["labelSelector"], selector);
    for (const std::string& key : constraint["matchLabelKeys"].AsStrings()) {
      const std::string* value = FindLabel(pod_.labels, key);
      if (value != nullptr) AddConstraint(key, v1::Constraint::IN, {*value}, selector);
    }
    // With an empty selector kube-scheduler counts no pods.
    if (selector.all().empty()) AddContradiction(selector);
    AddConstraint(kNamespaceLabel, v1::Constraint::IN, {pod_.namespace_name}, selector);
  }
}

// Two uses of a port conflict if their addresses are equal, or if either is the wildcard.
void RuleTranslator::AddHostPortRule(v1::PlacementRules& rules) const {
  std::vector<std::string> conflicts;
  for (const auto& [port, ip] : pod_.host_ports) {
    if (ip == kWildcardIp) {
      conflicts.push_back(GetPortLabel(port));
    } else {
      conflicts.insert(conflicts.end(), {GetPortLabel(port, ip), GetPortLabel(port, kWildcardIp)});
    }
  }
  AddExclusionRule(kNodeNameKey, conflicts, rules);
}

void TranslateNode(const Node& node, const absl::btree_set<std::string>& limited_drivers,
                   v1::AddAgent& agent) {
  const NodeInfo& info = *node.info;
  agent.set_agent(node.name);
  agent.set_hostname(node.name);
  AddAttribute(kClusterAttribute, "true", *agent.mutable_attributes());
  if (info.is_unschedulable) {
    AddAttribute(kUnschedulableAttribute, "true", *agent.mutable_attributes());
  }
  for (const auto& [key, value] : info.labels) {
    if (key != kHostnameLabel) {
      AddAttribute(key, value, *agent.mutable_attributes());
    } else if (!value.empty()) {
      agent.set_hostname(value);
    }
  }
  for (const NodeTaint& source : info.taints) {
    v1::Taint& taint = *agent.add_taints();
    taint.set_key(source.key);
    taint.set_value(source.value);
    taint.set_effect(ParseTaintEffect(source.effect));
  }
  AddScalarResources(info.allocatable, *agent.mutable_resources());
  AddScalarResources(ComputeAttachCapacity(node, limited_drivers), *agent.mutable_resources());
}

void AddScalarResources(const Quantities& quantities,
                        google::protobuf::RepeatedPtrField<v1::Resource>& resources) {
  for (const auto& [name, amount] : quantities) {
    v1::Resource& resource = *resources.Add();
    resource.set_name(name);
    resource.set_type(v1::Resource::SCALAR);
    resource.mutable_scalar()->set_value(static_cast<double>(std::min(amount, limits::kMaxAmount)) /
                                         kUnit);
  }
}

}  // namespace allot::kubernetes
