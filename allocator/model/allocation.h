// The three kinds of allocation on an agent: offers, tasks and nominated assignments.
#pragma once

#include <absl/container/btree_map.h>
#include <allot/events.h>

#include <string>

#include "allocator/model/task_rules.h"
#include "allocator/resources/devices.h"
#include "base/indexed_set.h"
#include "base/timer_queue.h"

namespace allot {

class Agent;
class RoleMembership;
struct AskGroup;
struct Gang;

struct Allocation {
  RoleMembership* membership = nullptr;
  Agent* agent = nullptr;
  Resources resources;
  // Capacity that is kept for a waiting ask. It counts in free resources and quota, not in shares.
  bool is_nominated = false;
  // Of a hold: nothing else is granted on the agent.
  bool blocks_agent = false;
  // Temporarily left out of the totals. Only UsageTracker writes it.
  bool is_excluded = false;
  // A hold, or a recent victim. Preemption counts it as gone. Only UsageTracker writes it.
  bool is_departing = false;
  bool is_task = false;                // it is the base of a Task
  RefPtr<const DeviceShares> devices;  // null if it uses none
};

struct OutstandingOffer : Allocation {
  bool is_marked = false;  // detects a duplicate id while an event is validated
  IndexedSetHook agent_hook;
  IndexedSetHook membership_hook;
  OfferId id = 0;
};

// A waiting ask has `ask_class` and `group`. A running task has `agent` and `resources`.
struct Task : Allocation {
  bool is_waiting() const { return agent == nullptr; }
  // Of a waiting ask.
  ResourceRequest& request() const { return *ask_class->request; }
  // Of a running task: when it reaches its time limit, or kNever.
  Time GetDeadline() const { return time_limit == kNoTimeLimit ? kNever : start_time + time_limit; }

  bool is_loan = false;
  bool is_preemptible = false;
  bool is_non_preemptible = false;  // overrides the framework's capability
  bool may_preempt = true;
  bool has_refused_eviction = false;
  bool is_victim = false;       // evicted, and still running
  bool is_terminating = false;  // a victim that ends for a reason of its own
  int32_t priority = 0;
  IndexedSetHook agent_hook;
  IndexedSetHook gang_hook;
  std::string id;
  uint64_t sequence_number = 0;  // assigned at submission, and again at the start
  uint64_t submit_sequence_number = 0;
  Time submit_time{0};
  Time start_time{0};
  Duration time_limit = kNoTimeLimit;
  BacklogEntry backlog;             // of a waiting ask
  Time expected_end_time = kNever;  // of a running task, under `hold_after=auto`
  Timer eviction_timer;             // see EvictionStore
  RefPtr<AskClass> ask_class;
  RefPtr<TaskRules> rules;  // null if it has none
  AskGroup* group = nullptr;
  Gang* gang = nullptr;
};

inline const Attributes& GetLabels(const Task& task) {
  static const Attributes kNoLabels;
  return task.rules ? task.rules->spec->labels : kNoLabels;
}

inline TaskCount GetRunningCount(const Task& task) {
  return {.running = 1, .terminating = task.is_terminating ? 1 : 0};
}

struct Gang {
  // Whether it is elastic and has started, so that its further asks are ordinary asks.
  bool HasMinimum() const { return min_members > 0 && live_count >= min_members; }
  size_t GetMissingCount() const { return min_members - std::min(live_count, min_members); }

  std::string id;
  uint32_t min_members = 0;     // 0 unless it is elastic
  uint32_t live_count = 0;      // of the running members that are not victims
  AskGroup* waiting = nullptr;  // the asks that are placed together
  AskGroup* surplus = nullptr;  // of an elastic gang below its minimum: the asks beyond that
  absl::btree_map<Time, uint32_t> submit_time_counts;  // of `waiting`
  IndexedSetHook repair_hook;
  IndexedSet<Task, &Task::gang_hook> asks;
  IndexedSet<Task, &Task::gang_hook> running;
  size_t peak_running_count = 0;
  std::unique_ptr<GangTopology> topology;  // null if no member gave a level
};

// The agent and resources that are planned for an ask.
struct Assignment : Allocation {
  Task* ask = nullptr;
  bool is_loan = false;
};

// An assignment for each ask of a placement unit. Empty if the unit does not fit.
using PlacementPlan = absl::InlinedVector<Assignment, 1>;

}  // namespace allot
