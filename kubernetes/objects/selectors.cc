#include "kubernetes/objects/selectors.h"

#include <absl/strings/numbers.h>

namespace allot::kubernetes {
namespace {

using v1::Constraint;

constexpr char kHostnameKey[] = "@hostname";

std::optional<int64_t> ParseInteger(absl::string_view text) {
  int64_t value = 0;
  return absl::SimpleAtoi(text, &value) ? std::optional(value) : std::nullopt;
}

void AddRequirement(absl::string_view key, JsonView requirement, v1::AllConstraints& group) {
  const absl::string_view name = requirement["operator"].AsStringView();
  const std::vector<std::string> values = requirement["values"].AsStrings();
  if (name == "In" || name.empty()) return AddConstraint(key, Constraint::IN, values, group);
  if (name == "NotIn") return AddConstraint(key, Constraint::NOT_IN, values, group);
  if (name == "Exists") return AddConstraint(key, Constraint::EXISTS, {}, group);
  if (name == "DoesNotExist") return AddConstraint(key, Constraint::ABSENT, {}, group);
  if ((name != "Gt" && name != "Lt") || values.size() != 1 || !ParseInteger(values[0])) {
    return AddContradiction(group);
  }
  // The allocator compares decimal numbers, and Kubernetes only integers.
  AddConstraint(key, Constraint::MATCHES, {"[0-9]+"}, group);
  AddConstraint(key, name == "Gt" ? Constraint::GREATER : Constraint::LESS, values, group);
}

// `value` is null if the key is absent. Covers the tests that AddRequirement() produces.
bool MatchesValue(const Constraint& constraint, const std::string* value) {
  const auto is_listed = [&] {
    return value != nullptr && std::ranges::count(constraint.values(), *value) > 0;
  };
  switch (constraint.test()) {
    case Constraint::IN:
      return is_listed();
    case Constraint::NOT_IN:
      return !is_listed();
    case Constraint::ABSENT:
      return value == nullptr;
    case Constraint::MATCHES:
      return value != nullptr && ParseInteger(*value);
    case Constraint::GREATER:
      return value != nullptr && ParseInteger(*value) > ParseInteger(constraint.operand());
    case Constraint::LESS:
      return value != nullptr && ParseInteger(*value) < ParseInteger(constraint.operand());
    default:
      return value != nullptr;
  }
}

}  // namespace

std::string ToNodeKey(absl::string_view label) {
  return std::string(label == kHostnameLabel ? kHostnameKey : label);
}

void AddConstraint(absl::string_view key, Constraint::Test test,
                   const std::vector<std::string>& values, v1::AllConstraints& group) {
  Constraint& constraint = *group.add_all();
  constraint.set_key(std::string(key));
  constraint.set_test(test);
  if (test == Constraint::IN || test == Constraint::NOT_IN) {
    constraint.mutable_values()->Assign(values.begin(), values.end());
  } else if (!values.empty()) {
    constraint.set_operand(values.front());
  }
}

void AddContradiction(v1::AllConstraints& group) {
  AddConstraint("_nothing", Constraint::EXISTS, {}, group);
}

void AddLabelSelector(JsonView selector, v1::AllConstraints& group) {
  if (!selector.exists()) return AddContradiction(group);
  for (const auto& [key, value] : selector["matchLabels"].AsObject()) {
    AddConstraint(key, Constraint::IN, {value.AsString()}, group);
  }
  for (const JsonView requirement : selector["matchExpressions"].AsArray()) {
    AddRequirement(requirement["key"].AsStringView(), requirement, group);
  }
}

void AddNodeSelectorTerm(JsonView term, v1::AllConstraints& group) {
  const int previous_size = group.all_size();
  for (const char* field : {"matchExpressions", "matchLabelExpressions"}) {
    for (const JsonView requirement : term[field].AsArray()) {
      AddRequirement(ToNodeKey(requirement["key"].AsStringView()), requirement, group);
    }
  }
  // metadata.name is the only field that the API server accepts.
  for (const JsonView requirement : term["matchFields"].AsArray()) {
    AddRequirement(kNodeNameKey, requirement, group);
  }
  if (group.all_size() == previous_size) AddContradiction(group);
}

ConstraintGroups ParseNodeSelectorTerms(JsonView terms) {
  ConstraintGroups groups;
  for (const JsonView term : terms.AsArray()) AddNodeSelectorTerm(term, *groups.Add());
  return groups;
}

ConstraintGroups IntersectGroups(const ConstraintGroups& left, const ConstraintGroups& right) {
  if (left.empty() || right.empty()) return left.empty() ? right : left;
  ConstraintGroups product;
  for (const v1::AllConstraints& first : left) {
    for (const v1::AllConstraints& second : right) {
      (*product.Add() = first).MergeFrom(second);
    }
  }
  return product;
}

bool MatchesLabels(const v1::AllConstraints& group, const Labels& labels) {
  return std::ranges::all_of(group.all(), [&](const Constraint& constraint) {
    return MatchesValue(constraint, FindLabel(labels, constraint.key()));
  });
}

bool MatchesNode(const ConstraintGroups& groups, const std::string& name, const Labels& labels) {
  const auto matches = [&](const Constraint& constraint) {
    const absl::string_view key = constraint.key();
    if (key == kNodeNameKey) return MatchesValue(constraint, &name);
    return MatchesValue(constraint, FindLabel(labels, key == kHostnameKey ? kHostnameLabel : key));
  };
  return groups.empty() || std::ranges::any_of(groups, [&](const v1::AllConstraints& group) {
           return std::ranges::all_of(group.all(), matches);
         });
}

}  // namespace allot::kubernetes
