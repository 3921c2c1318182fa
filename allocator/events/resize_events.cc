#include "allocator/events/resize_events.h"

#include "allocator/events/task_events.h"
#include "allocator/resources/ask_resources.h"

namespace allot {
namespace {

// Whether the devices hold `request`, for each name in `growth`.
bool HasDevicesForGrowth(const Task& task, const ResourceVector& request,
                         const ResourceVector& growth) {
  DeviceInventory devices = task.agent->devices();
  if (task.devices) devices.AddUsed(*task.devices, -1);
  bool fits = true;
  devices.ForEachPool([&](DeviceType type, NameIndex name, const DevicePool& pool) {
    if (growth[name] == 0) return;
    DeviceShares shares;
    fits = fits && DevicePool::IsDeviceRequest(request[name]) &&
           AssignDevices(pool, type, request[name], task.devices.get(), shares);
  });
  return fits;
}

}  // namespace

absl::Status ResizeEvents::Resize(absl::string_view framework_id, absl::string_view task_id,
                                  const Quantities& size, bool force) {
  ALLOT_ASSIGN_OR_RETURN(task, state_.FindTask(framework_id, task_id));
  ALLOT_ASSIGN_OR_RETURN(request, InternRequest(size, state_.catalog, stores_.pending));
  return task->is_waiting() ? ResizeAsk(*task, request) : ResizeTask(*task, *request, force);
}

absl::Status ResizeEvents::ResizeAsk(Task& ask, const RefPtr<ResourceRequest>& request) {
  if (request == ask.ask_class->request) return absl::OkStatus();
  ResourceVector growth = request->vector;
  growth.Add(ask.request().vector, -1);
  ALLOT_RETURN_IF_ERROR(
      CheckSum("all pending asks", state_.root().pending, growth, state_.catalog));
  stores_.nominations.Remove(*ask.group);
  stores_.pending.Resize(ask, request);
  stores_.gangs.Regroup(ask.gang);
  return absl::OkStatus();
}

Resources ResizeEvents::SelectForcedGrowth(const Task& task, const ResourceRequest& request,
                                           const ResourceVector& growth) {
  const RolePath& role = *task.membership->role->path;
  const Resources free = SelectResources(FilterUsableByAsks(task.agent->free(), role), growth);
  const ResourceVector free_amounts = SumScalars(free);
  const auto total = SortByConsumptionOrder(FilterUsableByAsks(task.agent->total(), role));
  std::vector<Resource> overcommitted;
  for (const NamedAmount& item : request.amounts) {
    // It cannot fail: the name is interned already.
    RefPtr<const Kind> kind = state_.catalog.InternKind({.name = item.name->key()}).value();
    for (const Resource& resource : total) {
      if (resource.kind->name == item.name) kind = resource.kind;
    }
    overcommitted.push_back({kind, growth[item.index()] - free_amounts[item.index()]});
  }
  return free + Resources::Sum(overcommitted);
}

absl::Status ResizeEvents::MakeGrowthError(const Task& task, const ResourceVector& growth) const {
  const RolePath* role = task.membership->role->path.get();
  bool has_capacity = true;
  growth.ForEach([&](NameIndex name, Amount amount) {
    has_capacity &= amount <= GetAvailableAmount(task.agent->free(), name, role);
  });
  return FailedPreconditionError("the task ", Quoted(task.id), " cannot grow by ",
                                 FormatQuantities(ToQuantities(growth, state_.catalog)),
                                 has_capacity
                                     ? ": a limit, or the headroom for a guarantee, forbids it"
                                     : ": its agent has no room");
}

absl::Status ResizeEvents::CheckReservation(const Task& task, const Resources& added) const {
  const BackfillReservation* reservation = stores_.reservations.get();
  if (reservation == nullptr || !reservation->is_promise() ||
      task.GetDeadline() <= reservation->start_time ||
      !stores_.reservations.WouldDelay({task.membership, task.agent, added}, true)) {
    return absl::OkStatus();
  }
  return FailedPreconditionError("the task ", Quoted(task.id), " cannot grow by ", added.ToString(),
                                 ": that is reserved for the ask ",
                                 Quoted(reservation->group->head().id));
}

absl::Status ResizeEvents::ResizeTask(Task& task, const ResourceRequest& request, bool force) {
  Agent& agent = *task.agent;
  const Resources resizable = FilterUsableByAsks(task.resources, *task.membership->role->path);
  const Resources kept = task.resources - resizable + SelectResources(resizable, request.vector);
  const ResourceVector old_amounts = SumScalars(resizable);
  const ResourceVector kept_amounts = SumScalars(kept);
  ResourceVector growth;
  for (const NamedAmount& item : request.amounts) {
    growth.At(item.index()) = SaturatingSubtract(item.amount, old_amounts[item.index()]);
    if (kept_amounts[item.index()] + growth[item.index()] > limits::kMaxAmount) {
      return OutOfRangeError("the task's ", Quoted(item.name->key()),
                             " would be past the limit of ", FormatAmount(limits::kMaxAmount));
    }
  }
  ALLOT_RETURN_IF_ERROR(
      CheckSum("all allocations", state_.root().allocated, growth, state_.catalog));

  if (!force && !HasDevicesForGrowth(task, request.vector, growth)) {
    return FailedPreconditionError(
        "the task ", Quoted(task.id), " cannot grow by ",
        FormatQuantities(ToQuantities(growth, state_.catalog)),
        ": it keeps its devices, and needs a free share of its own device or whole idle ones");
  }

  Resources added;
  absl::Status growth_status = RetryWithoutOffers(accounting_.usage, stores_.offers, agent, [&] {
    if (growth.IsZero()) return absl::OkStatus();
    added = accounting_.enforcer.SelectWithinQuota(*task.membership, agent, agent.free(), growth);
    return added.empty() ? MakeGrowthError(task, growth) : CheckReservation(task, added);
  });
  if (!growth_status.ok()) {
    if (!force) return growth_status;
    stores_.offers.RescindAllOn(agent);
    added = SelectForcedGrowth(task, request, growth);
  }
  if (!added.empty()) stores_.reservations.MarkStale();
  if (kept + added != task.resources) stores_.tasks.SetResources(task, kept + added);
  return absl::OkStatus();
}

}  // namespace allot
