#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "allocator/constraints/agent_class.h"
#include "allocator/model/allocation.h"
#include "base/prefetch.h"
#include "base/timer_queue.h"

namespace allot {

struct Filter {
  Resources resources;
  Time deadline;
};

// The fields that every allocation cycle reads come first, so that they share cache lines.
class Agent {
  // These feed caches, so only AgentTable's setters write them.
  friend class AgentTable;
  bool is_usable_ = false;
  bool has_gpus_ = false;
  bool has_maintenance_ = false;
  uint32_t blocking_count_ = 0;
  Resources free_;
  Resources total_;

 public:
  // Active, and on the whitelist.
  bool is_usable() const { return is_usable_; }
  // Blocked by a hold.
  bool is_held() const { return blocking_count_ > 0; }
  bool has_gpus() const { return has_gpus_; }
  bool has_maintenance() const { return has_maintenance_; }
  Time maintenance_start() const { return maintenance_start_; }
  Time maintenance_end() const { return maintenance_end_; }
  // total + overcommitted = free + all allocations. Shared volumes always stay free.
  const Resources& free() const { return free_; }
  const Resources& total() const { return total_; }
  const AgentProperties& properties() const { return properties_; }

  // Unique in its table, and new whenever the properties change.
  uint64_t properties_version() const { return properties_version_; }
  const DeviceInventory& devices() const { return devices_; }

  void Prefetch() const { PrefetchUpTo(*this, properties_.agent_class); }

  uint32_t slot = 0;
  uint32_t departure_index = IndexedSetHook::kNone;  // in DepartureTracker
  bool is_active = true;
  Resources overcommitted;
  absl::flat_hash_map<RoleMembership*, absl::InlinedVector<Filter, 1>> filters;
  IndexedSet<OutstandingOffer, &OutstandingOffer::agent_hook> offers;
  Timer filter_timer;
  std::vector<Assignment*> nominated_allocations;
  std::string id;
  IndexedSet<Task, &Task::agent_hook> tasks;

 private:
  AgentProperties properties_;
  Time maintenance_start_ = kNever;
  Time maintenance_end_ = kNever;
  DeviceInventory devices_;
  uint64_t properties_version_ = 0;
};

// Calls visit(task, count) for the tasks and the nominated asks on `agent`.
template <class Visit>
void ForEachCountedTask(const Agent& agent, Visit visit) {
  for (const Task* task : agent.tasks) visit(*task, GetRunningCount(*task));
  for (const Assignment* nominated : agent.nominated_allocations)
    visit(*nominated->ask, TaskCount{.nominated = 1});
}

// Whether a task that starts on `agent` at `start_time` would run during its maintenance window.
// A task with no time limit does so only if it starts inside the window.
inline bool OverlapsMaintenance(const Agent& agent, Time start_time, Duration time_limit) {
  if (!agent.has_maintenance() || start_time >= agent.maintenance_end()) return false;
  return start_time >= agent.maintenance_start() ||
         (time_limit != kNoTimeLimit && start_time + time_limit > agent.maintenance_start());
}

}  // namespace allot
