#include "allocator/constraints/constraint_expression.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <allot/catalog.h>
#include <re2/re2.h>

#include <cmath>

#include "base/intern_key.h"
#include "base/status.h"

namespace allot {
namespace {

absl::StatusOr<std::shared_ptr<const RE2>> CompileRegex(const std::string& pattern) {
  RE2::Options options;
  options.set_max_mem(limits::kMaxRegexBytes);
  options.set_log_errors(false);
  options.set_never_capture(true);
  const auto make_size_error = [&] {
    return OutOfRangeError("the regex ", Quoted(pattern), " is past the limit of ",
                           limits::kMaxRegexBytes / 1024, " KiB");
  };
  if (pattern.size() > static_cast<size_t>(limits::kMaxRegexBytes)) return make_size_error();
  auto regex = std::make_shared<const RE2>(pattern, options);
  if (regex->error_code() == RE2::ErrorPatternTooLarge) return make_size_error();
  if (!regex->ok()) {
    return InvalidArgumentError("the regex ", Quoted(pattern),
                                " is invalid: ", Quoted(regex->error()));
  }
  return regex;
}

std::optional<long double> ParseDecimalValue(const std::string& text) {
  int64_t integer = 0;
  if (absl::SimpleAtoi(text, &integer)) return integer;
  double real = 0;
  if (absl::SimpleAtod(text, &real) && std::isfinite(real)) return real;
  return std::nullopt;
}

const std::string* FindAttribute(const Attributes& attributes, const std::string& name) {
  const auto found = attributes.find(name);
  return found == attributes.end() ? nullptr : &found->second;
}

}  // namespace

absl::StatusOr<PropertyKey> PropertyKey::Parse(const std::string& text) {
  PropertyKey key;
  key.text_ = text;
  if (text == "@id") {
    key.subject_ = Subject::kId;
  } else if (text == "@hostname") {
    key.subject_ = Subject::kHostname;
  } else if (text == "@region") {
    key.subject_ = Subject::kRegion;
  } else if (text == "@zone") {
    key.subject_ = Subject::kZone;
  } else if (text.empty() || absl::StartsWith(text, "@")) {
    return InvalidArgumentError(
        "a key is an attribute, a label, @id, @hostname, @region or @zone, not ", Quoted(text));
  }
  return key;
}

const std::string* PropertyKey::FindValue(const AgentProperties& agent) const {
  const AgentClass& agent_class = *agent.agent_class;
  if (subject_ == Subject::kAttribute) return FindAttribute(agent_class.attributes, text_);
  if (subject_ == Subject::kId) return agent.id;
  if (subject_ == Subject::kHostname) return &agent.hostname;
  const std::string& value = subject_ == Subject::kRegion ? agent_class.region : agent_class.zone;
  return value.empty() ? nullptr : &value;
}

absl::StatusOr<ConstraintExpression::Term> ConstraintExpression::CompileTerm(
    const Constraint& constraint) {
  ALLOT_ASSIGN_OR_RETURN(key, PropertyKey::Parse(constraint.key));
  Term term{std::move(key), constraint};
  std::ranges::sort(term.constraint.values);
  using enum Constraint::Test;
  const bool is_set_test = constraint.test == kIn || constraint.test == kNotIn;
  if (is_set_test ? !constraint.operand.empty() : !constraint.values.empty()) {
    return InvalidArgumentError("the constraint on ", Quoted(constraint.key),
                                " must use `values` for a set test, and `operand` for any other");
  }
  if (constraint.test == kMatches || constraint.test == kMismatches) {
    ALLOT_ASSIGN_OR_RETURN(regex, CompileRegex(constraint.operand));
    term.regex = std::move(regex);
  } else if (constraint.test == kGreater || constraint.test == kLess) {
    const std::optional<long double> number = ParseDecimalValue(constraint.operand);
    if (!number) {
      return InvalidArgumentError("the constraint on ", Quoted(constraint.key), " compares with ",
                                  Quoted(constraint.operand), ", which is not a number");
    }
    term.number = *number;
  }
  return term;
}

absl::StatusOr<ConstraintExpression> ConstraintExpression::Compile(const ConstraintGroups& groups) {
  ConstraintExpression expression;
  for (const auto& group : groups) {
    if (group.empty()) return InvalidArgumentError("a constraint group must not be empty");
    auto& terms = expression.groups_.emplace_back();
    for (const Constraint& constraint : group) {
      ALLOT_ASSIGN_OR_RETURN(term, CompileTerm(constraint));
      expression.tests_hostname_ |= term.key.is_per_agent();
      terms.push_back(std::move(term));
    }
  }
  return expression;
}

bool ConstraintExpression::Term::MatchesValue(const std::string* value) const {
  using enum Constraint::Test;
  const Constraint::Test test = constraint.test;
  if (value == nullptr) {
    return test == kAbsent || test == kDiffers || test == kMismatches || test == kNotIn;
  }
  switch (test) {
    case kExists:
    case kAbsent:
      return test == kExists;
    case kEquals:
    case kDiffers:
      return (*value == constraint.operand) == (test == kEquals);
    case kMatches:
    case kMismatches:
      return RE2::FullMatch(*value, *regex) == (test == kMatches);
    case kIn:
    case kNotIn:
      return std::ranges::binary_search(constraint.values, *value) == (test == kIn);
    case kGreater:
      return ParseDecimalValue(*value).value_or(number) > number;
    case kLess:
      return ParseDecimalValue(*value).value_or(number) < number;
  }
  return false;
}

template <class FindValue>
bool ConstraintExpression::MatchesAnyGroup(FindValue find_value) const {
  const auto matches_term = [&](const Term& term) {
    return term.MatchesValue(find_value(term.key));
  };
  return groups_.empty() || std::ranges::any_of(groups_, [&](const auto& group) {
           return std::ranges::all_of(group, matches_term);
         });
}

bool ConstraintExpression::Matches(const AgentProperties& agent) const {
  return MatchesAnyGroup([&](const PropertyKey& key) { return key.FindValue(agent); });
}

bool ConstraintExpression::MatchesLabels(const Attributes& labels) const {
  return MatchesAnyGroup([&](const PropertyKey& key) { return FindAttribute(labels, key.text()); });
}

void AppendConstraintsToKey(std::string& key, const ConstraintGroups& groups) {
  AppendToKey(key, groups.size());
  for (const auto& group : groups) {
    AppendToKey(key, group.size());
    for (const Constraint& term : group) {
      AppendToKey(key, term.key, static_cast<uint64_t>(term.test), term.operand,
                  term.values.size());
      for (const std::string& value : term.values) AppendToKey(key, value);
    }
  }
}

}  // namespace allot
