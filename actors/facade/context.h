// The state that the facade's event handlers share.
#pragma once

#include <absl/container/btree_set.h>
#include <allot/master_options.h>

#include "actors/facade/batch.h"
#include "actors/facade/registry.h"
#include "actors/facade/state_writer.h"
#include "actors/facade/update_buffer.h"

namespace allot::facade {

// The wait for the agents of an earlier master: see v1::AwaitAgents.
struct RejoinState {
  absl::btree_set<std::string> missing_agents;
  bool includes_unknown = false;
  Time deadline = kNever;  // kNever if there is no wait
  bool is_allocator_outdated = false;
};

struct FacadeContext {
  MasterOptions options;
  Time now{0};
  Registry registry;
  UsageLimiter limiter{options};
  UpdateBuffer updates{now, options.start_unix_time.value_or(Duration(0))};
  StateWriter state_writer;
  RejoinState rejoin;
  Batch next_batch;
  std::vector<PeerId> observers;

  TimerQueue<FrameworkRecord, &FrameworkRecord::failover_timer> failover_timers;
  TimerQueue<AgentRecord, &AgentRecord::reregister_timer> reregister_timers;
  TimerQueue<TaskRecord, &TaskRecord::grace_timer> grace_timers;

  uint64_t next_task_serial = options.allocator.first_offer_id;
  std::vector<OfferId> orphaned_offers;  // made to frameworks without a scheduler
  // Registrations of known agents, which are reconciled once their batch has been processed.
  std::vector<EventSource> reregistrations;
};

}  // namespace allot::facade
