#include "allocator/queries/audit.h"
#include "base/status.h"

namespace allot {
namespace {

absl::Status CheckDevices(const Agent& agent) {
  DeviceInventory devices = GetDevicesIgnoringNominations(agent);
  for (const Task* task : agent.tasks) {
    if (task->devices) devices.AddUsed(*task->devices, -1);
  }
  bool is_idle = true;
  devices.ForEachPool([&](DeviceType, NameIndex name, const DevicePool& pool) {
    is_idle = is_idle && pool.GetMaxRequest() == SumNamedScalars(agent.total(), name);
  });
  return is_idle ? absl::OkStatus()
                 : absl::InternalError("the device usage of " + agent.id + " is wrong");
}

absl::Status CheckTaskCounter(const ClusterState& state, const TaskCounter& counter) {
  absl::flat_hash_map<uint32_t, TaskCounter::DomainCounts> expected;
  state.agents.ForEach([&](const Agent& agent) {
    const Domain* domain = counter.map().Find(agent.slot);
    if (domain == nullptr) return;
    ForEachCountedTask(agent, [&](const Task& task, TaskCount count) {
      TaskCounter::DomainCounts& counts = expected[domain->index()];
      if (counter.Selects(task.membership->framework, GetLabels(task))) {
        counts.matches.running +=
            count.running - (counter.map().has_filter() ? count.terminating : 0);
        counts.matches.nominated += count.nominated;
      }
      if (task.rules) counts.repelling += task.rules->CountAntiAffinitiesTo(counter);
      if (counts == TaskCounter::DomainCounts()) expected.erase(domain->index());
    });
  });
  return expected == counter.by_domain()
             ? absl::OkStatus()
             : absl::InternalError("the task counts by " + counter.map().GetLastKey() +
                                   " are wrong");
}

}  // namespace

absl::Status CheckPlacementState(const ClusterState& state) {
  absl::Status status;
  state.agents.ForEach([&](const Agent& agent) { status.Update(CheckDevices(agent)); });
  for (const TaskCounter* counter : state.rules.counters().counters().All()) {
    status.Update(CheckTaskCounter(state, *counter));
  }
  return status;
}

}  // namespace allot
