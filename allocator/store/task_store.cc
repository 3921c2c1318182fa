#include "allocator/store/task_store.h"

namespace allot {

namespace {

std::vector<DeviceAssignment> DescribeDevices(const Task& task) {
  return task.devices ? task.agent->devices().Describe(*task.devices)
                      : std::vector<DeviceAssignment>();
}

void AddWait(WaitHistogram& histogram, Duration wait) {
  const auto& bounds = WaitHistogram::kUpperBounds;
  ++histogram.counts[std::ranges::lower_bound(bounds, wait) - bounds.begin()];
  histogram.sum += std::min(wait, Duration::max() - histogram.sum);
}

}  // namespace

PlacedTask DescribeTask(const Task& task, Time now) {
  const Time start_time = task.is_waiting() ? now : task.start_time;
  return {
      .framework = task.membership->framework->id,
      .task = task.id,
      .role = task.membership->role->path->key(),
      .agent = task.is_waiting() ? "" : task.agent->id,
      .resources = task.resources,
      .priority = task.priority,
      .gang = task.gang != nullptr ? task.gang->id : "",
      .loan = task.is_loan,
      .preemptible = task.is_preemptible,
      .non_preemptible = task.is_non_preemptible,
      .min_members = task.gang != nullptr ? task.gang->min_members : 0,
      .time_limit = task.time_limit == kNoTimeLimit ? std::nullopt : std::optional(task.time_limit),
      .elapsed = now - start_time,
      .waited = start_time - task.submit_time,
      .rules = task.rules ? task.rules->spec : nullptr,
      .devices = DescribeDevices(task)};
}

Task& TaskStore::Create(RoleMembership& membership, std::string id, int32_t priority,
                        absl::string_view gang, uint32_t min_members) {
  Framework& framework = *membership.framework;
  auto task = std::make_unique<Task>();
  task->membership = &membership;
  task->is_task = true;
  task->id = std::move(id);
  task->priority = priority;
  task->submit_time = state_.now;
  task->submit_sequence_number = task->sequence_number = next_sequence_number_++;
  if (!gang.empty()) {
    task->gang = framework.gangs.Find(gang);
    if (task->gang == nullptr) {
      task->gang = &framework.gangs.Add(
          std::make_unique<Gang>(Gang{.id = std::string(gang), .min_members = min_members}));
    }
  }
  return framework.tasks.Add(std::move(task));
}

void TaskStore::Submit(std::span<Task* const> asks) {
  Gang* gang = asks.front()->gang;
  if (gang != nullptr && gang->min_members == 0 && gang->waiting != nullptr)
    nominations_.Remove(*gang->waiting);
  pending_.Add(asks);
  gangs_.Regroup(gang);
}

void TaskStore::Start(Task& task, Agent& agent, Resources resources, Duration elapsed,
                      const RuntimeEstimate& estimate) {
  task.agent = &agent;
  task.resources = std::move(resources);
  task.sequence_number = next_sequence_number_++;
  task.is_preemptible = task.is_loan || IsPreemptibleAsk(&task);
  usage_.AddAllocation(task);
  agent.tasks.Add(&task);
  ++task.membership->running_task_count;
  task.start_time = state_.now - elapsed;
  const bool has_estimate = state_.options.hold_after == kAutoHoldAfter && estimate.runtime > 0;
  task.expected_end_time = has_estimate ? task.start_time + estimate.GetDuration() : kNever;
  timeline_.Add(task);
  if (Gang* gang = task.gang) {
    gang->running.Add(&task);
    ++gang->live_count;
    gang->peak_running_count = std::max(gang->peak_running_count, gang->running.size());
  }
  evictions_.HandleStart(task);
  ++running_count_;
  if (task.is_loan) ++loan_count_;
  maintenance_.MarkDirty(agent);
  state_.dirty.Record(AgentChange::kTasks, agent);
}

void TaskStore::Launch(Task& task, Agent& agent, Resources resources, Duration elapsed,
                       const RuntimeEstimate& estimate) {
  if (!agent.devices().empty()) {
    task.devices = agent.devices().Select(resources, task.devices.get());
    state_.demand.Add(SumScalars(resources),
                      task.rules ? task.rules->filter : RefPtr<AgentFilter>(), 1);
  }
  Start(task, agent, std::move(resources), elapsed, estimate);
  gangs_.Regroup(task.gang);
  if (state_.options.report_task_lifecycle)
    effects_.launches.push_back(DescribeTask(task, state_.now));
}

void TaskStore::Place(const PlacementPlan& plan) {
  Gang* gang = plan.front().ask->gang;
  AskGroup& group =
      gang != nullptr && gang->waiting != nullptr ? *gang->waiting : *plan.front().ask->group;
  const RuntimeEstimate estimate = group.estimate;
  nominations_.RemoveAndAnnounce(group, [&](const Task& ask) {
    return gang != nullptr && gang->surplus != nullptr &&
           std::ranges::find(plan, &ask, &Assignment::ask) == plan.end();
  });
  for (const Assignment& assignment : plan) {
    Task& task = *assignment.ask;
    pending_.Remove(task);
    task.is_loan = assignment.is_loan;
    task.devices = assignment.devices;
    Start(task, *assignment.agent, assignment.resources, Duration(0), estimate);
    AddWait(task.membership->role->waits, state_.now - task.submit_time);
    state_.sorter.IncrementAllocationCount(*task.membership);
    effects_.placements.push_back(DescribeTask(task, state_.now));
  }
  gangs_.Regroup(gang);
}

void TaskStore::SetResources(Task& task, Resources resources) {
  Agent& agent = *task.agent;
  const bool releases_resources = !resources.Contains(task.resources);
  agent.tasks.Remove(task);
  usage_.RemoveAllocation(task);
  task.resources = std::move(resources);
  task.devices = agent.devices().Select(task.resources, task.devices.get());
  usage_.AddAllocation(task);
  agent.tasks.Add(&task);
  evictions_.HandleResize(task);
  if (releases_resources) nominations_.HandleRelease(task);
  state_.dirty.Record(AgentChange::kTasks, agent);
  effects_.resizes.push_back(
      {task.membership->framework->id, task.id, agent.id, task.resources, DescribeDevices(task)});
}

void TaskStore::AddVictim(Task& task) {
  evictions_.AddVictim(task);
  if (task.gang != nullptr) --task.gang->live_count;
  gangs_.Regroup(task.gang);
}

void TaskStore::RefuseEviction(Task& victim) {
  nominations_.RemoveAllAwaiting(victim);
  evictions_.RemoveVictim(victim);
  victim.has_refused_eviction = true;
  if (victim.gang != nullptr) ++victim.gang->live_count;
  gangs_.Regroup(victim.gang);
}

void TaskStore::Requeue(Task& task, const RefPtr<ResourceRequest>& request) {
  Stop(task);
  gangs_.Regroup(task.gang);
  task.agent = nullptr;
  task.resources = {};
  task.devices = {};
  task.is_loan = task.is_victim = task.is_terminating = task.is_departing =
      task.has_refused_eviction = false;
  task.sequence_number = task.submit_sequence_number;
  pending_.SetAskClass(task, request);
  Task* const ask = &task;
  Submit({&ask, 1});
}

void TaskStore::MarkTerminating(Task& task) {
  if (!task.is_terminating) usage_.SetTerminating(task);
  if (!task.is_victim) AddVictim(task);
}

void TaskStore::Evict(Task& task, Eviction::Reason reason, const Task* preemptor) {
  AddVictim(task);
  ++eviction_count_;
  Eviction& eviction =
      effects_.evictions.emplace_back(Eviction{.framework = task.membership->framework->id,
                                               .task = task.id,
                                               .agent = task.agent->id,
                                               .reason = reason});
  if (preemptor == nullptr) return;
  eviction.for_role = preemptor->membership->role->path->key();
  eviction.for_framework = preemptor->membership->framework->id;
  eviction.for_task = preemptor->id;
}

// A gang counts once, when its last member ends. A preempted task was cut short, and does not
// count.
void TaskStore::RecordRuntime(const Task& task) {
  if (task.start_time == state_.now || (task.gang != nullptr && task.gang->running.size() > 1) ||
      (task.is_victim && !task.is_terminating && task.GetDeadline() > state_.now)) {
    return;
  }
  const TaskProfile profile(task.time_limit, SumScalars(task.resources),
                            task.gang != nullptr ? task.gang->peak_running_count : 1);
  RuntimeEstimator::AddSample(*task.membership->framework->runtime_history, profile,
                              state_.now - task.start_time);
  pending_.MarkEstimatesStale(*task.membership);
}

void TaskStore::Stop(Task& task) {
  timeline_.Remove(task);
  task.agent->tasks.Remove(task);
  usage_.RemoveAllocation(task);
  --task.membership->running_task_count;
  if (task.gang != nullptr) {
    task.gang->running.Remove(task);
    if (!task.is_victim) --task.gang->live_count;
  }
  evictions_.HandleStop(task);
  if (task.is_victim) nominations_.HandleVictimEnd(task);
  --running_count_;
  if (task.is_loan) --loan_count_;
  nominations_.HandleRelease(task);
  state_.dirty.Record(AgentChange::kTasks, *task.agent);
}

void TaskStore::EndAll(Framework& framework, EndCause cause) {
  // Sorted, because the order of removals affects later tie-breaks and the table's is arbitrary.
  std::vector<std::pair<uint64_t, Task*>> tasks;
  tasks.reserve(framework.tasks.size());
  for (const auto& task : framework.tasks) tasks.emplace_back(task->sequence_number, task.get());
  std::ranges::sort(tasks);
  for (size_t i = 0; i < tasks.size(); ++i) {
    PrefetchPipeline(
        i, tasks.size(), [&](size_t at) { PrefetchBytes(tasks[at].second, sizeof(Task)); },
        [&](size_t at) {
          if (const Agent* agent = tasks[at].second->agent) agent->Prefetch();
        });
    End(*tasks[i].second, cause);
  }
}

void TaskStore::End(Task& task, EndCause cause) {
  if (state_.options.report_task_lifecycle) {
    effects_.ended.push_back(
        {task.membership->framework->id, task.id, task.is_waiting() ? "" : task.agent->id});
  }
  if (task.is_waiting()) {
    nominations_.RemoveAndAnnounce(*task.group, [&](const Task& ask) { return &ask != &task; });
    pending_.Remove(task);
  } else {
    if (cause == EndCause::kFinished) RecordRuntime(task);
    Stop(task);
  }
  RoleMembership& membership = *task.membership;
  Gang* gang = task.gang;
  gangs_.Regroup(gang);
  if (gang != nullptr && gang->asks.empty() && gang->running.empty()) {
    membership.framework->gangs.Erase(*gang);
  }
  membership.framework->tasks.Erase(task);
  state_.frameworks.RemoveIfUnused(membership);
}

}  // namespace allot
