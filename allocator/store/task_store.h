// The life cycle of a task: from an ask, an offer or a restore, to its end.
#pragma once

#include <allot/reports.h>

#include "allocator/store/gang_store.h"
#include "allocator/store/maintenance_store.h"

namespace allot {

// Only a finished task counts in run-time estimates.
enum class EndCause : bool { kAborted, kFinished };

class TaskStore {
 public:
  TaskStore(ClusterState& state, UsageTracker& usage, PendingQueue& pending,
            NominationStore& nominations, MaintenanceStore& maintenance, TaskTimeline& timeline,
            EvictionStore& evictions, GangStore& gangs, Effects& effects)
      : state_(state),
        usage_(usage),
        pending_(pending),
        nominations_(nominations),
        maintenance_(maintenance),
        timeline_(timeline),
        evictions_(evictions),
        gangs_(gangs),
        effects_(effects) {}

  // `id` must not be in use. The caller must Launch() or Submit() the task. `min_members` applies
  // only to a new gang.
  Task& Create(RoleMembership& membership, std::string id, int32_t priority = 0,
               absl::string_view gang = {}, uint32_t min_members = 0);
  // Adds new asks, which differ only in their ids, to the pending queue.
  void Submit(std::span<Task* const> asks);
  void Launch(Task& task, Agent& agent, Resources resources, Duration elapsed = {},
              const RuntimeEstimate& estimate = {});
  // Starts the asks of `plan`, which are one ask or all of one gang.
  void Place(const PlacementPlan& plan);
  void SetResources(Task& task, Resources resources);
  // Tells the task's framework to end it. It stays allocated until End().
  // `preemptor` is the ask that it is evicted for, or null.
  void Evict(Task& task, Eviction::Reason reason, const Task* preemptor);
  void SetRules(Task& task, RefPtr<TaskRules> rules) { usage_.SetRules(task, std::move(rules)); }
  // Makes it a victim without an eviction, since it is already ending.
  void MarkTerminating(Task& task);
  // `victim` will not end. The asks that count on it lose their nominations.
  void RefuseEviction(Task& victim);
  // Turns a running task back into an ask for `request`. Its membership must be subscribed.
  void Requeue(Task& task, const RefPtr<ResourceRequest>& request);
  // Deletes a waiting or running task, and its membership if that becomes unused.
  void End(Task& task, EndCause cause = EndCause::kAborted);
  void EndAll(Framework& framework, EndCause cause = EndCause::kAborted);

  // Tasks that start from now on get this sequence number or a higher one.
  uint64_t next_sequence_number() const { return next_sequence_number_; }
  uint64_t running_count() const { return running_count_; }
  uint64_t loan_count() const { return loan_count_; }
  uint64_t eviction_count() const { return eviction_count_; }

 private:
  void Start(Task& task, Agent& agent, Resources resources, Duration elapsed,
             const RuntimeEstimate& estimate);
  void RecordRuntime(const Task& task);
  void AddVictim(Task& task);
  void Stop(Task& task);

  ClusterState& state_;
  UsageTracker& usage_;
  PendingQueue& pending_;
  NominationStore& nominations_;
  MaintenanceStore& maintenance_;
  TaskTimeline& timeline_;
  EvictionStore& evictions_;
  GangStore& gangs_;
  Effects& effects_;
  uint64_t next_sequence_number_ = 1;
  uint64_t running_count_ = 0;
  uint64_t loan_count_ = 0;
  uint64_t eviction_count_ = 0;
};

PlacedTask DescribeTask(const Task& task, Time now);

}  // namespace allot
