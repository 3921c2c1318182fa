#include "messages/placement_messages.h"

#include <allot/catalog.h>

#include "base/status.h"

namespace allot {
namespace {

static_assert(static_cast<int>(Constraint::Test::kLess) == v1::Constraint::Test_MAX);
static_assert(static_cast<int>(TaintEffect::kNoExecute) == v1::Taint::Effect_MAX);

template <class Message>
absl::StatusOr<TaintEffect> ReadTaintEffect(const Message& message) {
  if (!v1::Taint::Effect_IsValid(message.effect())) {
    return InvalidArgumentError("the effect for the taint ", Quoted(message.key()), " is unknown");
  }
  return static_cast<TaintEffect>(message.effect());
}

absl::Status ReadGroups(const MessageList<v1::AllConstraints>& messages, ConstraintGroups& groups) {
  for (const v1::AllConstraints& message : messages) {
    ALLOT_RETURN_IF_ERROR(ReadConstraints(message.all(), groups.emplace_back()));
  }
  return absl::OkStatus();
}

// Reads the fields that an AffinityRule and a SpreadRule have in common.
template <class Message, class Rule>
absl::Status ReadDomainRule(const Message& message, Rule& rule) {
  rule.topology_key = message.topology_key();
  rule.weight = message.weight();
  rule.selector.all_frameworks = message.selector().all_frameworks();
  return ReadGroups(message.selector().where(), rule.selector.where);
}

absl::Status ReadSpreadRule(const v1::SpreadRule& message, SpreadRule& rule) {
  if (message.has_max_skew()) rule.max_skew = message.max_skew();
  rule.min_domains = message.min_domains();
  if (message.has_eligible_agents()) {
    ALLOT_RETURN_IF_ERROR(
        ReadGroups(message.eligible_agents().where(), rule.eligible_agents.emplace()));
  }
  rule.honor_taints = message.honor_taints();
  return ReadDomainRule(message, rule);
}

void WriteConstraints(const std::vector<Constraint>& constraints,
                      MessageList<v1::Constraint>& messages) {
  for (const Constraint& constraint : constraints) {
    v1::Constraint& message = *messages.Add();
    message.set_key(constraint.key);
    message.set_test(static_cast<v1::Constraint::Test>(constraint.test));
    message.set_operand(constraint.operand);
    message.mutable_values()->Assign(constraint.values.begin(), constraint.values.end());
  }
}

void WriteGroups(const ConstraintGroups& groups, MessageList<v1::AllConstraints>& messages) {
  for (const auto& group : groups) WriteConstraints(group, *messages.Add()->mutable_all());
}

template <class Rule, class Message>
Message& WriteDomainRule(const Rule& rule, Message& message) {
  message.set_topology_key(rule.topology_key);
  message.set_weight(rule.weight);
  message.mutable_selector()->set_all_frameworks(rule.selector.all_frameworks);
  WriteGroups(rule.selector.where, *message.mutable_selector()->mutable_where());
  return message;
}

void WriteSpreadRule(const SpreadRule& rule, v1::SpreadRule& message) {
  WriteDomainRule(rule, message).set_max_skew(rule.max_skew);
  message.set_min_domains(rule.min_domains);
  if (rule.eligible_agents) {
    WriteGroups(*rule.eligible_agents, *message.mutable_eligible_agents()->mutable_where());
  }
  message.set_honor_taints(rule.honor_taints);
}

void WriteToleration(const Toleration& toleration, v1::Toleration& message) {
  message.set_key(toleration.key);
  if (toleration.value) message.set_value(*toleration.value);
  if (toleration.effect) message.set_effect(static_cast<v1::Taint::Effect>(*toleration.effect));
}

}  // namespace

Attributes ReadAttributes(const MessageList<v1::Attribute>& messages) {
  Attributes attributes;
  // As in Mesos, the first of duplicate names applies.
  for (const v1::Attribute& message : messages) attributes.emplace(message.name(), message.value());
  return attributes;
}

absl::StatusOr<std::vector<Taint>> ReadTaints(const MessageList<v1::Taint>& messages) {
  std::vector<Taint> taints;
  for (const v1::Taint& message : messages) {
    ALLOT_ASSIGN_OR_RETURN(effect, ReadTaintEffect(message));
    taints.push_back({message.key(), message.value(), effect});
  }
  return taints;
}

absl::Status ReadLabels(const MessageList<v1::Attribute>& messages, Attributes& labels) {
  for (const v1::Attribute& label : messages) {
    if (!labels.emplace(label.name(), label.value()).second) {
      return InvalidArgumentError("the label ", Quoted(label.name()), " is given twice");
    }
  }
  return absl::OkStatus();
}

absl::Status ReadConstraints(const MessageList<v1::Constraint>& messages,
                             std::vector<Constraint>& constraints) {
  for (const v1::Constraint& message : messages) {
    if (!v1::Constraint::Test_IsValid(message.test())) {
      return InvalidArgumentError("the constraint on ", Quoted(message.key()),
                                  " has an unknown test");
    }
    constraints.push_back({.key = message.key(),
                           .test = static_cast<Constraint::Test>(message.test()),
                           .operand = message.operand(),
                           .values = {message.values().begin(), message.values().end()}});
  }
  return absl::OkStatus();
}

absl::Status ReadTolerations(const MessageList<v1::Toleration>& messages,
                             std::vector<Toleration>& tolerations) {
  for (const v1::Toleration& message : messages) {
    ALLOT_ASSIGN_OR_RETURN(effect, ReadTaintEffect(message));
    Toleration& toleration = tolerations.emplace_back(Toleration{.key = message.key()});
    if (message.has_value()) toleration.value = message.value();
    if (message.has_effect()) toleration.effect = effect;
  }
  return absl::OkStatus();
}

absl::StatusOr<SharedPlacementRules> ReadPlacementRules(const v1::PlacementRules& message) {
  auto rules = std::make_shared<PlacementRules>();
  ALLOT_RETURN_IF_ERROR(ReadGroups(message.where(), rules->where));
  ALLOT_RETURN_IF_ERROR(ReadTolerations(message.tolerations(), rules->tolerations));
  rules->port_count = message.port_count();
  for (const auto& range : message.ports()) rules->ports.push_back({range.begin(), range.end()});
  ALLOT_RETURN_IF_ERROR(ReadLabels(message.labels(), rules->labels));
  for (const v1::AffinityRule& rule : message.affinity()) {
    ALLOT_RETURN_IF_ERROR(ReadDomainRule(rule, rules->affinity.emplace_back()));
  }
  for (const v1::AffinityRule& rule : message.anti_affinity()) {
    ALLOT_RETURN_IF_ERROR(ReadDomainRule(rule, rules->anti_affinity.emplace_back()));
  }
  for (const v1::SpreadRule& rule : message.spread()) {
    ALLOT_RETURN_IF_ERROR(ReadSpreadRule(rule, rules->spread.emplace_back()));
  }
  for (const v1::AgentPreference& preference : message.preferences()) {
    rules->preferences.push_back({.weight = preference.weight()});
    ALLOT_RETURN_IF_ERROR(ReadConstraints(preference.all(), rules->preferences.back().all));
  }
  rules->required_topology = message.required_topology();
  rules->preferred_topology = message.preferred_topology();
  return rules;
}

std::vector<DeviceAssignment> ReadDevices(const MessageList<v1::DeviceAssignment>& messages) {
  std::vector<DeviceAssignment> devices;
  for (const v1::DeviceAssignment& message : messages) {
    devices.push_back({message.name(), {message.indexes().begin(), message.indexes().end()}});
  }
  return devices;
}

void WriteRange(const Range& range, v1::Resource::Range& message) {
  message.set_begin(range.begin);
  message.set_end(range.end);
}

void WriteTaint(const Taint& taint, v1::Taint& message) {
  message.set_key(taint.key);
  message.set_value(taint.value);
  message.set_effect(static_cast<v1::Taint::Effect>(taint.effect));
}

void WritePlacementRules(const PlacementRules& rules, v1::PlacementRules& message) {
  WriteGroups(rules.where, *message.mutable_where());
  for (const Toleration& toleration : rules.tolerations) {
    WriteToleration(toleration, *message.add_tolerations());
  }
  message.set_port_count(rules.port_count);
  for (const Range& range : rules.ports) WriteRange(range, *message.add_ports());
  WriteAttributes(rules.labels, *message.mutable_labels());
  for (const AffinityRule& rule : rules.affinity) WriteDomainRule(rule, *message.add_affinity());
  for (const AffinityRule& rule : rules.anti_affinity) {
    WriteDomainRule(rule, *message.add_anti_affinity());
  }
  for (const SpreadRule& rule : rules.spread) WriteSpreadRule(rule, *message.add_spread());
  for (const AgentPreference& preference : rules.preferences) {
    v1::AgentPreference& written = *message.add_preferences();
    written.set_weight(preference.weight);
    WriteConstraints(preference.all, *written.mutable_all());
  }
  message.set_required_topology(rules.required_topology);
  message.set_preferred_topology(rules.preferred_topology);
}

void WriteDevices(const DeviceAssignment& devices, v1::DeviceAssignment& message) {
  message.set_name(devices.name);
  message.mutable_indexes()->Assign(devices.indexes.begin(), devices.indexes.end());
}

}  // namespace allot
