// The rules that restrict or rank the agents for an ask. docs/placement.md describes each.
#pragma once

#include <allot/resource_spec.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace allot {

// An agent's attributes, or a task's labels.
using Attributes = std::map<std::string, std::string, std::less<>>;

// A test of one attribute or label. A missing key passes kAbsent, kDiffers, kMismatches and kNotIn.
struct Constraint {
  enum class Test : uint8_t {
    kExists,
    kAbsent,
    kEquals,
    kDiffers,
    kMatches,
    kMismatches,
    kIn,
    kNotIn,
    kGreater,  // the value and the operand are decimal numbers; any other value fails
    kLess,
  };
  // Of an agent: an attribute, "@id", "@hostname", "@region" or "@zone". Of a task: a label.
  std::string key;
  Test test = Test::kExists;
  std::string operand;
  std::vector<std::string> values;  // the operand of kIn and kNotIn
  bool operator==(const Constraint&) const = default;
};

// Matches if it has no groups, or if all the constraints of any one group hold.
using ConstraintGroups = std::vector<std::vector<Constraint>>;

// kNoExecute restricts placement as kNoSchedule does: a taint never evicts a task.
enum class TaintEffect : uint8_t { kNoSchedule, kPreferNoSchedule, kNoExecute };

struct Taint {
  std::string key;
  std::string value;
  TaintEffect effect = TaintEffect::kNoSchedule;
  auto operator<=>(const Taint&) const = default;
};

struct Toleration {
  std::string key;                    // "*" matches any key
  std::optional<std::string> value;   // any value, if absent
  std::optional<TaintEffect> effect;  // any effect, if absent
  bool operator==(const Toleration&) const = default;
};

// Selects running tasks by their labels.
struct TaskSelector {
  ConstraintGroups where;
  bool all_frameworks = false;  // if false, only tasks of the rule's own framework
  bool operator==(const TaskSelector&) const = default;
};

inline constexpr uint32_t kMaxPreferenceWeight = 100;

// A domain is the set of agents with one value of `topology_key`, which is a Constraint's key.
struct AffinityRule {
  std::string topology_key;
  TaskSelector selector;
  uint32_t weight = 0;  // 0 makes it a requirement; 1 to kMaxPreferenceWeight, a preference
  bool operator==(const AffinityRule&) const = default;
};

struct SpreadRule {
  std::string topology_key;
  TaskSelector selector;
  uint32_t max_skew = 1;
  uint32_t min_domains = 0;  // with fewer eligible domains, the minimum count is taken as 0
  // The agents whose domains and tasks count. Those that meet the ask's `where`, if absent.
  std::optional<ConstraintGroups> eligible_agents;
  bool honor_taints = false;  // agents with a taint that the ask does not tolerate do not count
  uint32_t weight = 0;        // as in AffinityRule
  bool operator==(const SpreadRule&) const = default;
};

// Prefers the agents that meet all the constraints.
struct AgentPreference {
  std::vector<Constraint> all;
  uint32_t weight = 1;  // 1 to kMaxPreferenceWeight
  bool operator==(const AgentPreference&) const = default;
};

struct PlacementRules {
  ConstraintGroups where;
  std::vector<Toleration> tolerations;
  uint32_t port_count = 0;   // the lowest free ports, in addition to `ports`
  std::vector<Range> ports;  // exactly these
  Attributes labels;
  std::vector<AffinityRule> affinity;
  std::vector<AffinityRule> anti_affinity;
  std::vector<SpreadRule> spread;
  std::vector<AgentPreference> preferences;
  // Levels of Options::topology. All the members of a gang give the same ones.
  std::string required_topology;
  std::string preferred_topology;
  bool operator==(const PlacementRules&) const = default;
};

// Immutable, so that asks can share them. Null means no rules.
using SharedPlacementRules = std::shared_ptr<const PlacementRules>;

// The devices of one resource that a task uses.
struct DeviceAssignment {
  std::string name;
  std::vector<uint32_t> indexes;  // ascending
  bool operator==(const DeviceAssignment&) const = default;
};

}  // namespace allot
