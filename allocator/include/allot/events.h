// An Allocator's inputs: its options, and the arguments of its events.
#pragma once

#include <allot/limits.h>
#include <allot/placement_rules.h>
#include <allot/resources.h>
#include <allot/time.h>

#include <chrono>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace allot {

using OfferId = uint64_t;

inline constexpr Duration kDefaultRefusal = std::chrono::seconds(5);
// The value of Options::hold_after that derives it from run times and the backlog.
inline constexpr Duration kAutoHoldAfter = Duration::min();

enum class Sorter : uint8_t { kHdrf, kDrf, kRandom };
enum class AgentOrder : uint8_t { kShuffle, kById };
enum class Placement : uint8_t { kPack, kSpread, kFirstFit };
enum class PreemptionPolicy : uint8_t { kGuarantee, kPriority, kFairShare };

struct Options {
  // The time between periodic runs, and so the shortest filter.
  Duration interval = std::chrono::seconds(1);
  // An offer contains one of these. An empty list allows anything.
  std::vector<Quantities> min_allocatable = {{{"cpus", 10}}, {{"mem", 32 * kUnit}}};
  std::vector<std::string> exclude;  // names that don't count in shares
  bool gpu_filter = true;
  std::string region;
  Sorter role_sorter = Sorter::kHdrf;
  Sorter framework_sorter = Sorter::kDrf;  // kHdrf is the same as kDrf here
  uint64_t seed = 0;
  AgentOrder agent_order = AgentOrder::kShuffle;
  Placement placement = Placement::kPack;
  std::optional<Duration> preempt_after = std::chrono::seconds(30);
  std::optional<Duration> hold_after = kAutoHoldAfter;
  // Ids count up from here. A master that restarts picks a higher one, so that a late answer to an
  // old offer matches no new one.
  OfferId first_offer_id = 1;
  // Tried in the order of PreemptionPolicy.
  std::vector<PreemptionPolicy> preemption = {PreemptionPolicy::kGuarantee};
  Duration min_runtime{0};  // a task that has run for less is not preempted
  // If set, the fair order uses allocations averaged with exponentially decaying weights.
  std::optional<Duration> usage_half_life;
  std::vector<std::string> devices = {"gpus"};  // the resources that come as indexed devices
  std::vector<std::string> topology;            // Constraint keys, the coarsest level first
  // Fills Effects::launches and Effects::ended, for a caller that keeps its own list of tasks.
  bool report_task_lifecycle = false;

  bool operator==(const Options&) const = default;
};

struct AgentSpec {
  std::string id;
  Resources resources;
  std::string hostname;  // the id, if empty
  std::string region;
  std::string zone;
  Attributes attributes;
  std::vector<Taint> taints;
};

struct AgentUpdate {
  std::optional<Resources> resources;
  std::optional<Attributes> attributes;
  std::optional<std::vector<Taint>> taints;
};

struct Capabilities {
  bool gpus = false;
  bool revocable = false;
  bool shared = false;
  bool remote = false;
  bool refined = false;
  bool preemptible = false;
};

struct Subscription {
  std::string role;
  bool suppressed = false;
  // Replaces Options::min_allocatable.
  std::optional<std::vector<Quantities>> minimums;
  ConstraintGroups where;
};

struct FrameworkSpec {
  std::string id;
  std::vector<Subscription> roles;
  std::string user;
  std::string group;
  Capabilities can;
  std::vector<Toleration> tolerations;  // for its offers and all its asks
};

struct Quota {
  Quantities guarantees;
  Quantities limits;
  bool lend = false;
};

struct TenantId {
  enum class Type : uint8_t { kGroup, kUser };
  Type type = Type::kUser;
  std::string name;
  auto operator<=>(const TenantId&) const = default;
};

struct Step {
  enum class Type : uint8_t { kLaunch, kReserve, kUnreserve, kCreate, kDestroy, kConvert };
  Type type = Type::kLaunch;
  Resources resources;
  std::string task;     // of kLaunch
  Resources converted;  // what kConvert yields
};

// An empty role means the framework's only one.
struct RestoredTask {
  std::string framework;
  std::string task;
  std::string agent;
  std::string role;
  Resources resources;
  int32_t priority = 0;
  std::string gang;
  bool loan = false;
  bool preemptible = false;      // implied by `loan`, and by the framework's capability
  bool non_preemptible = false;  // overrides the framework's capability
  uint32_t min_members = 0;      // as in AskSpec
  std::optional<Duration> time_limit;
  Duration elapsed{0};  // the time that it has already run
  Duration waited{0};   // the time from its submission to its start
  SharedPlacementRules rules;
  std::vector<DeviceAssignment> devices;  // the allocator chooses those that are missing
  bool terminating = false;               // as in TaskUpdate
};

struct TaskUpdate {
  std::optional<Attributes> labels;
  // The task is already ending, so it counts as a victim, and no Eviction is sent for it.
  bool terminating = false;
};

// An empty role means the framework's only one.
struct AskSpec {
  std::string framework;
  std::string task;
  Quantities size;
  std::string role;
  std::optional<uint32_t> count;  // files task-1 to task-N
  int32_t priority = 0;
  std::string gang;
  uint32_t min_members = 0;         // the gang starts once this many can run; 0 means all that wait
  std::optional<bool> preemptible;  // the framework's capability, if absent
  bool may_preempt = true;
  std::optional<Duration> time_limit;  // the task is evicted once it has run this long
  Duration waited{0};  // the time that it has already waited, for a client that restarts
  SharedPlacementRules rules;
};

// A task that ended before the allocator was created.
struct FinishedTask {
  std::string framework;
  std::string user;
  std::string role;
  Quantities size;
  std::optional<Duration> time_limit;
  Duration runtime{0};
  Duration time_since_end{0};
};

// A maintenance window, on the allocator's clock. It has no end if it has no duration.
struct Unavailability {
  Duration start{0};
  std::optional<Duration> duration;
};

}  // namespace allot
