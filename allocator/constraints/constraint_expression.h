// Constraints, compiled for evaluation against agents or task labels.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <vector>

#include "allocator/constraints/agent_class.h"

namespace re2 {
class RE2;
}

namespace allot {

// Names one property of agents: an attribute, "@id", "@hostname", "@region" or "@zone".
class PropertyKey {
 public:
  static absl::StatusOr<PropertyKey> Parse(const std::string& text);

  // Returns null if the agent has no such value.
  const std::string* FindValue(const AgentProperties& agent) const;
  // Whether agents of one class may differ in it.
  bool is_per_agent() const { return subject_ == Subject::kId || subject_ == Subject::kHostname; }
  const std::string& text() const { return text_; }

 private:
  enum class Subject : uint8_t { kAttribute, kId, kHostname, kRegion, kZone };

  Subject subject_ = Subject::kAttribute;
  std::string text_;
};

// A disjunction of groups, each a conjunction of constraints. With no group it matches anything.
class ConstraintExpression {
 public:
  static absl::StatusOr<ConstraintExpression> Compile(const ConstraintGroups& groups);

  bool Matches(const AgentProperties& agent) const;
  bool MatchesLabels(const Attributes& labels) const;
  bool empty() const { return groups_.empty(); }
  // Whether it tests the hostname or the id, so that agents of one class may differ.
  bool tests_hostname() const { return tests_hostname_; }

 private:
  struct Term {
    // `value` is null if the key is missing.
    bool MatchesValue(const std::string* value) const;

    PropertyKey key;
    Constraint constraint;  // its `values` are sorted
    std::shared_ptr<const re2::RE2> regex;
    long double number = 0;  // represents every 64-bit integer
  };

  static absl::StatusOr<Term> CompileTerm(const Constraint& constraint);
  template <class FindValue>
  bool MatchesAnyGroup(FindValue find_value) const;

  std::vector<std::vector<Term>> groups_;
  bool tests_hostname_ = false;
};

void AppendConstraintsToKey(std::string& key, const ConstraintGroups& groups);

}  // namespace allot
