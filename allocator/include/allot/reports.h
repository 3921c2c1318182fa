// An Allocator's outputs: the effects of events and runs, and the answers to queries.
#pragma once

#include <allot/events.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

namespace allot {

struct Offer {
  OfferId id = 0;
  std::string framework;
  std::string role;
  std::string agent;
  Resources resources;
};

struct InverseOffer {
  std::string framework;
  std::string agent;
  Unavailability unavailability;
};

// An ask that became a task.
struct PlacedTask {
  std::string framework;
  std::string task;
  std::string role;
  std::string agent;
  Resources resources;
  int32_t priority = 0;
  std::string gang;
  bool loan = false;
  bool preemptible = false;
  // These are as in RestoredTask.
  bool non_preemptible = false;
  uint32_t min_members = 0;
  std::optional<Duration> time_limit;
  Duration elapsed{0};
  Duration waited{0};
  SharedPlacementRules rules;
  std::vector<DeviceAssignment> devices;
};

// The task stays charged until it finishes.
struct Eviction {
  enum class Reason : uint8_t { kGuarantee, kPriority, kFairShare, kTimeLimit, kMaintenance };
  std::string framework;
  std::string task;
  std::string agent;
  std::string for_role;
  Reason reason = Reason::kGuarantee;
  // With `for_role`, the ask that preempts it. All three are empty if there is none.
  std::string for_framework;
  std::string for_task;
};

// A waiting ask that preempted, and the agent on which it is expected to start.
struct NominatedAsk {
  std::string framework;
  std::string task;
  std::string agent;  // empty if the nomination has ended and the ask still waits
};

struct ResizedTask {
  std::string framework;
  std::string task;
  std::string agent;
  Resources resources;
  std::vector<DeviceAssignment> devices;
};

// A task that has ended or, if `agent` is empty, an ask that was withdrawn.
struct EndedTask {
  std::string framework;
  std::string task;
  std::string agent;
};

struct Effects {
  std::vector<Offer> offers;
  std::vector<Offer> rescinds;
  std::vector<InverseOffer> inverse_offers;
  std::vector<PlacedTask> placements;
  std::vector<Eviction> evictions;
  std::vector<ResizedTask> resizes;
  std::vector<NominatedAsk> nominations;
  // Only with Options::report_task_lifecycle. Take the effects after each event.
  std::vector<PlacedTask> launches;  // started by Accept or Restore
  std::vector<EndedTask> ended;      // by any event, in no particular order

  bool empty() const {
    return offers.empty() && rescinds.empty() && inverse_offers.empty() && placements.empty() &&
           evictions.empty() && resizes.empty() && nominations.empty() && launches.empty() &&
           ended.empty();
  }
};

// One cause of waiting. docs/explain.md lists the codes and their details.
struct Reason {
  std::string code;
  std::vector<std::pair<std::string, std::string>> details;  // no whitespace in either
  std::string sentence;
};

struct InverseOfferStatus {
  enum class Answer : uint8_t { kNone, kAccepted, kDeclined };
  std::string framework;
  std::string agent;
  Answer answer = Answer::kNone;
};

struct ClusterReport {
  Quantities total;
  Quantities held;
  Quantities pending;
  uint64_t agents = 0;
  uint64_t frameworks = 0;
  uint64_t offers = 0;
  uint64_t tasks = 0;
  uint64_t asks = 0;
  uint64_t filters = 0;
  uint64_t loans = 0;
  uint64_t victims = 0;    // told to end, and still running
  uint64_t evictions = 0;  // ever
  uint64_t held_agents = 0;
  Quantities held_idle;  // the free capacity that holds keep idle
};

// The waits of the asks that have been placed.
struct WaitHistogram {
  // The inclusive upper bound of each bucket but the last, which has none.
  static constexpr std::array<Duration, 9> kUpperBounds = {
      std::chrono::seconds(1), std::chrono::seconds(10), std::chrono::minutes(1),
      std::chrono::minutes(5), std::chrono::minutes(15), std::chrono::hours(1),
      std::chrono::hours(4),   std::chrono::hours(24),   std::chrono::hours(7 * 24)};
  std::array<uint64_t, kUpperBounds.size() + 1> counts{};  // not cumulative
  Duration sum{0};
};

// The quantities include the subtree. The share is left to the reader, as it changes with every
// agent: see DominantShare().
struct RoleReport {
  std::string role;
  double weight = 1;
  Quota quota;
  Quantities held;
  Quantities reserved;
  Quantities pending;
  Quantities consumed;
  uint64_t filters = 0;  // of its own members
  WaitHistogram waits;   // of its own members
};

struct TenantReport {
  TenantId tenant;
  Quantities held;
  Quantities pending;
};

struct FrameworkReport {
  std::string id;
  std::string user;
  std::string group;
  bool active = false;
  std::vector<std::string> roles;
  std::vector<std::string> suppressed;
  Quantities held;
  Quantities pending;
};

struct Report {
  ClusterReport cluster;
  std::vector<RoleReport> roles;
  std::vector<TenantReport> tenants;
  std::vector<FrameworkReport> frameworks;
  // Only in a report of changes. Apply them first: a name may have gone and come back.
  std::vector<std::string> removed_roles;
  std::vector<TenantId> removed_tenants;
  std::vector<std::string> removed_frameworks;
};

struct DeviceReport {
  std::string name;
  std::vector<Amount> free;  // by device index, at most kUnit each
};

struct AgentReport {
  AgentSpec agent;
  Resources free;
  bool usable = false;
  bool held = false;
  std::optional<Unavailability> maintenance;
  std::vector<DeviceReport> devices;
};

// A waiting ask has no agent and no resources.
struct TaskReport {
  PlacedTask task;
  Quantities size;
  bool victim = false;
  Time submit_time{0};  // negative if it precedes the allocator's creation, as is `start_time`
  std::optional<Time> start_time;
  std::optional<Time> expected_start_time;  // of a waiting ask that has a reservation
};

struct TaskQuery {
  std::string framework;  // all, if empty
  bool waiting_only = false;
  // The page starts after this (framework, task).
  std::pair<std::string, std::string> after;
  size_t limit = 1000;
};

// The largest fraction of `total` in `held`, over the names not in `exclude`.
double DominantShare(const Quantities& held, const Quantities& total,
                     const std::vector<std::string>& exclude);

}  // namespace allot
