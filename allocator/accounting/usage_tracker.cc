#include "allocator/accounting/usage_tracker.h"

#include <glog/logging.h>

namespace allot {
namespace {

bool IsScalarReservation(const Resource& resource) {
  return resource.kind->scalar() && resource.kind->Has(Kind::kReserved);
}

}  // namespace

std::pair<Resources, Resources> ComputeFreeAndOvercommitted(const Agent& agent) {
  Resources free = agent.total();
  Resources overcommitted;
  const auto subtract = [&](const Allocation* allocation) {
    if (allocation->is_excluded) return;
    const Resources exclusive = allocation->resources.Without(Kind::kShared);
    if (!free.Contains(exclusive)) overcommitted += exclusive - free;
    free -= exclusive;
  };
  std::ranges::for_each(agent.offers, subtract);
  std::ranges::for_each(agent.tasks, subtract);
  std::ranges::for_each(agent.nominated_allocations, subtract);
  return {std::move(free), std::move(overcommitted)};
}

Resources GetFreeIgnoringNominations(const Agent& agent) {
  Resources free = agent.free();
  for (const Assignment* nominated : agent.nominated_allocations) {
    if (!nominated->is_excluded) free += nominated->resources;
  }
  return free - agent.overcommitted;
}

DeviceInventory GetDevicesIgnoringNominations(const Agent& agent) {
  DeviceInventory devices = agent.devices();
  for (const Assignment* nominated : agent.nominated_allocations) {
    if (!nominated->is_excluded && nominated->devices) devices.AddUsed(*nominated->devices, -1);
  }
  return devices;
}

void UsageTracker::CheckNoTransaction() const { CHECK(open_transaction_count_ == 0); }

void UsageTracker::AddAllocation(const Allocation& allocation) {
  CheckNoTransaction();
  AddToTotals(allocation);
  CountForRules(allocation, 1);
  AddAllocated(allocation, 1);
}

void UsageTracker::RemoveAllocation(const Allocation& allocation) {
  CheckNoTransaction();
  Agent& agent = *allocation.agent;
  // `overcommitted` does not count how many allocations have the same port.
  const bool is_ambiguous =
      agent.overcommitted.Has(Kind::kDiscrete) && allocation.resources.Has(Kind::kDiscrete);
  RemoveFromTotals(allocation);
  if (is_ambiguous) RecomputeFree(agent);
  state_.dirty.Record(AgentChange::kRelease, agent);
  CountForRules(allocation, -1);
  AddAllocated(allocation, -1);
}

void UsageTracker::AddNominated(Assignment& assignment) {
  CheckNoTransaction();
  assignment.is_nominated = true;
  assignment.is_departing = assignment.blocks_agent;
  if (!assignment.is_departing) AddProjectedChange(assignment, 1);
  LogChange(assignment, ChangeLog::Type::kAcquire);
  assignment.agent->nominated_allocations.push_back(&assignment);
  AddToTotals(assignment);
  CountForRules(assignment, 1);
  state_.dirty.Record(ClusterChange::kDemand);
}

void UsageTracker::RemoveNominated(Assignment& assignment) {
  CheckNoTransaction();
  SetExcluded(assignment, true);
  LogChange(assignment, ChangeLog::Type::kRelease);
  state_.dirty.Record(AgentChange::kNominationRemoved, *assignment.agent);
}

void UsageTracker::SetDeparting(Task& victim, bool is_departing) {
  CheckNoTransaction();
  if (std::exchange(victim.is_departing, is_departing) != is_departing) {
    departures_.Add(victim, is_departing ? 1 : -1);
    AddProjectedChange(victim, is_departing ? -1 : 1);
  }
  LogChange(victim, is_departing ? ChangeLog::Type::kRelease : ChangeLog::Type::kAcquire);
  state_.dirty.Record(AgentChange::kTasks, *victim.agent);
}

void UsageTracker::AddProjectedChange(const Allocation& allocation, int sign) {
  const ResourceVector amounts = SumScalars(allocation.resources, Kind::kShared);
  for (ShareNode* node = allocation.membership; node != nullptr; node = node->parent()) {
    node->projected_change.Add(amounts, sign);
  }
}

void UsageTracker::AddToTotals(const Allocation& allocation) {
  Agent& agent = *allocation.agent;
  Resources occupied = allocation.resources.Without(Kind::kShared);
  if (!agent.free().Contains(occupied)) {
    const Resources missing = occupied - agent.free();
    agent.overcommitted += missing;
    occupied -= missing;
  }
  ChangeFree(agent, occupied, {});
  if (allocation.devices) AgentTable::AddUsedDevices(agent, *allocation.devices, 1);
  if (allocation.is_nominated) {
    quota_tree_.AddFreeCapacity(&Role::empty_cluster_usage, allocation.resources, -1);
    if (allocation.blocks_agent) state_.agents.AddBlockingAllocation(agent, 1);
  }
  QuotaTree::AddConsumed(allocation, 1);
  departures_.HandleChange(allocation, 1);
}

void UsageTracker::RemoveFromTotals(const Allocation& allocation) {
  Agent& agent = *allocation.agent;
  Resources released = allocation.resources.Without(Kind::kShared);
  if (!agent.overcommitted.empty()) {
    released -= agent.overcommitted;
    agent.overcommitted -= allocation.resources;
  }
  ChangeFree(agent, {}, released);
  if (allocation.devices) AgentTable::AddUsedDevices(agent, *allocation.devices, -1);
  if (allocation.is_nominated) {
    quota_tree_.AddFreeCapacity(&Role::empty_cluster_usage, allocation.resources, 1);
    if (allocation.blocks_agent) state_.agents.AddBlockingAllocation(agent, -1);
  }
  QuotaTree::AddConsumed(allocation, -1);
  departures_.HandleChange(allocation, -1);
}

bool UsageTracker::SetExcluded(Allocation& allocation, bool is_excluded) {
  if (std::exchange(allocation.is_excluded, is_excluded) == is_excluded) return false;
  if (is_excluded) {
    RemoveFromTotals(allocation);
  } else {
    AddToTotals(allocation);
  }
  CountForRules(allocation, is_excluded ? -1 : 1);
  if (allocation.is_nominated && !allocation.is_departing)
    AddProjectedChange(allocation, is_excluded ? -1 : 1);
  return true;
}

void UsageTracker::CountForRules(const Allocation& allocation, int sign) {
  if (allocation.is_task) {
    const auto& task = static_cast<const Task&>(allocation);
    state_.rules.CountTask(task, *task.agent,
                           sign > 0 ? GetRunningCount(task) : -GetRunningCount(task));
  } else if (allocation.is_nominated) {
    state_.rules.CountTask(*static_cast<const Assignment&>(allocation).ask, *allocation.agent,
                           {.nominated = sign});
  }
}

void UsageTracker::CountAssumed(const Task& ask, const Agent& agent, int sign) {
  state_.rules.CountTask(ask, agent, {.running = sign});
  if (ask.gang == nullptr || !ask.gang->topology) return;
  GangTopology& topology = *ask.gang->topology;
  if (topology.assumed_count == 0) topology.assumed_slot = agent.slot;
  topology.assumed_count += sign;
}

void UsageTracker::SetProperties(Agent& agent, Attributes attributes, std::vector<Taint> taints) {
  CheckNoTransaction();
  ForEachCountedTask(agent, [&](const Task& task, TaskCount count) {
    state_.rules.CountTask(task, agent, -count);
  });
  state_.agents.SetProperties(agent, std::move(attributes), std::move(taints));
  ForEachCountedTask(agent, [&](const Task& task, TaskCount count) {
    state_.rules.CountTask(task, agent, count);
  });
}

void UsageTracker::SetRules(Task& task, RefPtr<TaskRules> rules) {
  CheckNoTransaction();
  CountForRules(task, -1);
  task.rules = std::move(rules);
  CountForRules(task, 1);
  state_.dirty.Record(AgentChange::kCapacity, *task.agent);
}

void UsageTracker::SetTerminating(Task& task) {
  CheckNoTransaction();
  CountForRules(task, -1);
  task.is_terminating = true;
  CountForRules(task, 1);
  state_.dirty.Record(AgentChange::kTentativeFree, *task.agent);
  state_.dirty.Record(AgentChange::kTasks, *task.agent);
}

// A task that started before its agent had devices gets them now.
void UsageTracker::AssignMissingDevices(Agent& agent) {
  for (Task* task : agent.tasks) {
    if (task->devices) continue;
    task->devices = agent.devices().Select(task->resources, nullptr);
    if (task->devices) AgentTable::AddUsedDevices(agent, *task->devices, 1);
  }
}

void UsageTracker::AddAllocated(const Allocation& allocation, int sign) {
  RoleMembership& membership = *allocation.membership;
  Framework& framework = *membership.framework;
  const ResourceVector amounts = SumScalars(allocation.resources, Kind::kShared);
  state_.sorter.AddAllocated(membership, amounts, sign);
  framework.allocated.Add(amounts, sign);
  for (const RefPtr<Tenant>& tenant : framework.tenants) tenant->allocated.Add(amounts, sign);
  if (allocation.resources.Has(Kind::kShared)) {
    for (const Resource& resource : allocation.resources) {
      if (resource.kind->Has(Kind::kShared)) AddSharedAllocated(allocation, resource, sign);
    }
  }
  state_.report_delta.MarkReportDirty(*membership.role);
  state_.report_delta.MarkReportDirty(framework);
  if (allocation.is_departing) AddProjectedChange(allocation, -sign);
  LogChange(allocation, sign > 0 ? ChangeLog::Type::kAcquire : ChangeLog::Type::kRelease);
  state_.dirty.Record(AgentChange::kAllocations, *allocation.agent);
}

void UsageTracker::SharedSizes::Count(Amount size, int sign) {
  auto* entry = std::ranges::lower_bound(sizes_, size, {}, &std::pair<Amount, uint32_t>::first);
  if (entry == sizes_.end() || entry->first != size) entry = sizes_.emplace(entry, size, 0);
  entry->second += sign;
  if (entry->second == 0) sizes_.erase(entry);
}

void UsageTracker::AddSharedAllocated(const Allocation& allocation, const Resource& volume,
                                      int sign) {
  const auto add_to = [&](ResourceVector& sum) {
    const auto entry =
        shared_volumes_.try_emplace({&sum, allocation.agent, volume.kind.get()}).first;
    SharedSizes& sizes = entry->second;
    const Amount old_size = sizes.GetLargest();
    sizes.Count(volume.amount, sign);
    sum.At(volume.kind->name_index) += sizes.GetLargest() - old_size;
    if (sizes.GetLargest() == 0) shared_volumes_.erase(entry);
  };
  for (ShareNode* node = allocation.membership; node != nullptr; node = node->parent()) {
    add_to(node->allocated);
  }
  Framework& framework = *allocation.membership->framework;
  add_to(framework.allocated);
  for (const RefPtr<Tenant>& tenant : framework.tenants) add_to(tenant->allocated);
}

void UsageTracker::AddPending(RoleMembership& membership, const ResourceVector& request,
                              Amount count) {
  Framework& framework = *membership.framework;
  for (Role* role = membership.role; role != nullptr; role = role->parent()) {
    role->pending.Add(request, count);
  }
  framework.pending.Add(request, count);
  for (const RefPtr<Tenant>& tenant : framework.tenants) tenant->pending.Add(request, count);
  state_.report_delta.MarkReportDirty(*membership.role);
  state_.report_delta.MarkReportDirty(framework);
  state_.dirty.Record(ClusterChange::kDemand);
}

void UsageTracker::ChangeFree(Agent& agent, const Resources& removed, const Resources& added) {
  if (agent.is_usable()) {
    if (!removed.empty()) quota_tree_.AddFreeCapacity(&Role::current_usage, removed, -1);
    if (!added.empty()) quota_tree_.AddFreeCapacity(&Role::current_usage, added, 1);
  }
  state_.agents.ChangeFree(agent, removed, added);
}

void UsageTracker::RecomputeFree(Agent& agent) {
  auto [free, overcommitted] = ComputeFreeAndOvercommitted(agent);
  ChangeFree(agent, Resources(agent.free()), free);
  agent.overcommitted = std::move(overcommitted);
}

void UsageTracker::SetTotal(Agent& agent, Resources total) {
  CheckNoTransaction();
  const Resources removed = agent.total() - total;
  const Resources added = total - agent.total();
  // Reservation roles are created first and pruned last, as the steps in between update them.
  for (const Resource& resource : added) {
    if (IsScalarReservation(resource) && agent.total().Find(*resource.kind) == nullptr) {
      ++state_.roles.GetOrCreate(resource.kind->owner).reservation_count;
    }
  }
  state_.agents.SetTotal(agent, std::move(total), removed, added);
  if (!agent.devices().empty()) AssignMissingDevices(agent);
  AddTotal(agent, removed, -1);
  AddTotal(agent, added, 1);
  if (agent.overcommitted.empty() && agent.free().Contains(removed) && !added.Has(Kind::kShared)) {
    ChangeFree(agent, removed, added);
  } else {
    RecomputeFree(agent);
  }
  departures_.UpdateAgent(agent);
  for (const Resource& resource : removed) {
    if (IsScalarReservation(resource) && agent.total().Find(*resource.kind) == nullptr) {
      Role& owner = *state_.roles.Find(*resource.kind->owner);
      --owner.reservation_count;
      state_.roles.Prune(owner);
    }
  }
  state_.dirty.Record(AgentChange::kAllocations, agent);
}

void UsageTracker::AddTotal(const Agent& agent, const Resources& part, int sign) {
  if (part.empty()) return;
  state_.sorter.AddTotal(SumScalars(part), sign);
  quota_tree_.AddReserved(part, sign);
  if (agent.is_usable()) quota_tree_.AddFreeCapacity(&Role::empty_cluster_usage, part, sign);
}

void UsageTracker::SetUsable(Agent& agent, bool is_usable) {
  CheckNoTransaction();
  if (agent.is_usable() == is_usable) return;
  state_.agents.SetUsable(agent, is_usable);
  quota_tree_.AddFreeCapacity(&Role::current_usage, agent.free(), is_usable ? 1 : -1);
  quota_tree_.AddFreeCapacity(&Role::empty_cluster_usage, agent.total(), is_usable ? 1 : -1);
  departures_.UpdateAgent(agent);
}

}  // namespace allot
