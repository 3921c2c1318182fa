#include "allocator/store/pending_queue.h"

#include <glog/logging.h>

#include "base/intern_key.h"

namespace allot {
namespace {

// The dominant fraction of the cluster, among the names that it has; at most 1.
double ComputeSize(const ShareSorter& sorter, const ResourceVector& request) {
  double size = 0;
  request.ForEach([&](NameIndex name, Amount amount) {
    if (sorter.total()[name] > 0)
      size = std::max(size, sorter.ComputeClusterFraction(name, amount));
  });
  return std::min(size, 1.0);
}

Time GetLastExpiryTime(const AskGroup& group) {
  return group.backoff ? group.backoff->last_expiry_time : group.submit_time;
}

}  // namespace

Duration GetHoldTimeout(const AskGroup& group) {
  return group.backoff ? group.backoff->timeout : kInitialHoldTimeout;
}

Time GetExpiryTime(const AskGroup& group) {
  return group.nomination->last_release_time + GetHoldTimeout(group);
}

RefPtr<ResourceRequest> PendingQueue::InternRequest(SparseResourceVector amounts) {
  std::string key;
  for (const NamedAmount& item : amounts) AppendToKey(key, item.index(), item.amount);
  return requests_.GetOrCreate(key, std::move(amounts));
}

RefPtr<AskClass> PendingQueue::InternAskClass(const RefPtr<ResourceRequest>& request,
                                              const RoleMembership& membership,
                                              const TaskRules* rules, Duration time_limit) {
  std::string key;
  AppendToKey(key, request->index(), membership.selector()->index(),
              time_limit == kNoTimeLimit ? 0 : time_limit.count());
  const bool has_rules = rules != nullptr && (rules->filter || !rules->ports.empty());
  if (has_rules) {
    AppendToKey(key, rules->filter ? rules->filter->serial() : 0, rules->ports.count);
    for (const Range& range : rules->ports.fixed) AppendToKey(key, range.begin, range.end);
  }
  if (AskClass* existing = ask_classes_.Find(key)) return RefPtr<AskClass>(existing);
  RefPtr<AskClass> ask_class = ask_classes_.Add(
      key, request, membership.selector(), has_rules ? rules->filter : RefPtr<AgentFilter>(),
      has_rules ? rules->ports : PortRequest(), time_limit);
  state_.dirty.RecordNewAskClass(*ask_class);
  return ask_class;
}

void PendingQueue::SetAskClass(Task& ask, const RefPtr<ResourceRequest>& request) {
  const RoleMembership& membership = *ask.membership;
  if (ask.rules && ask.rules->selector != membership.selector()) {
    // It cannot fail: the rules were valid before.
    ask.rules =
        state_.rules.Intern(ask.rules->spec, *membership.framework, membership.selector()).value();
  }
  ask.ask_class = InternAskClass(request, membership, ask.rules.get(), ask.time_limit);
}

void PendingQueue::UpdateEstimate(AskGroup& group) const {
  const Task& head = group.head();
  const RuntimeHistory& history = *group.membership->framework->runtime_history;
  if (history.empty() && head.time_limit == kNoTimeLimit) return;
  const ResourceVector& request = head.request().vector;
  group.estimate = RuntimeEstimator::Estimate(
      history, {head.time_limit, request, group.is_atomic ? group.asks.size() : 1},
      ComputeSize(state_.sorter, group.is_atomic ? group.requested : request));
}

void PendingQueue::RefreshEstimates() {
  // With more groups, each is estimated only when it gains an ask.
  constexpr size_t kMaxGroupsToUpdate = 256;
  while (!stale_memberships_.empty()) {
    const RoleMembership& membership = stale_memberships_.Pop();
    if (membership.groups.size() > kMaxGroupsToUpdate) continue;
    for (const auto& group : membership.groups) {
      UpdateEstimate(*group);
      UpdateDemandMask(*group);
    }
  }
}

void PendingQueue::Add(std::span<Task* const> asks) {
  const Task& first = *asks.front();
  AskGroup& group = GetOrCreateGroup(first);
  for (Task* ask : asks) {
    AddToGroup(*ask, group);
    if (ask->gang != nullptr) ask->gang->asks.Add(ask);
  }
  UpdateEstimate(group);
  const double size =
      group.estimate.runtime > 0 ? ComputeSize(state_.sorter, first.request().vector) : 0;
  for (Task* ask : asks) {
    ask->backlog = state_.runtimes.AddWaiting(*first.membership->framework->runtime_history,
                                              group.estimate, size, ask->submit_time);
  }
  group.overdue_time = asks.back()->backlog.overdue_time;
  size_ += asks.size();
  usage_.AddPending(*first.membership, first.request().vector, std::ssize(asks));
  RefreshGroup(group, first);
}

void PendingQueue::Remove(Task& ask) {
  AskGroup& group = *ask.group;
  RemoveFromGroup(ask);
  --size_;
  if (ask.gang != nullptr) ask.gang->asks.Remove(ask);
  state_.runtimes.RemoveWaiting(*ask.membership->framework->runtime_history, ask.backlog);
  usage_.AddPending(*ask.membership, ask.request().vector, -1);
  RefreshGroup(group, ask);
  ask.ask_class = {};
}

void PendingQueue::Resize(Task& ask, const RefPtr<ResourceRequest>& request) {
  usage_.AddPending(*ask.membership, ask.request().vector, -1);
  usage_.AddPending(*ask.membership, request->vector, 1);
  AskGroup* group = ask.group;
  const bool keeps_group = group->is_atomic;
  RemoveFromGroup(ask);
  if (!keeps_group) RefreshGroup(*group, ask);
  SetAskClass(ask, request);
  if (!keeps_group) group = &GetOrCreateGroup(ask);
  AddToGroup(ask, *group);
  UpdateEstimate(*group);
  RefreshGroup(*group, ask);
}

AskGroup& PendingQueue::SplitHeadIntoGroup(AskGroup& group) {
  if (group.is_atomic) return group;
  Task& ask = group.head();
  AskGroup& new_group = CreateGroup(*group.membership, true);
  new_group.estimate = group.estimate;
  new_group.overdue_time = group.overdue_time;
  LeaveGroup(ask);
  AddToGroup(ask, new_group);
  RefreshGroup(new_group, ask);
  return new_group;
}

void PendingQueue::MoveToGangGroup(Task& ask, AskGroup*& destination) {
  LeaveGroup(ask);
  if (destination == nullptr) destination = &CreateGroup(*ask.membership, true);
  JoinGroup(ask, *destination);
}

void PendingQueue::MoveToOrdinaryGroup(Task& ask) {
  LeaveGroup(ask);
  JoinGroup(ask, GetOrCreateGroup(ask));
}

void PendingQueue::LeaveGroup(Task& ask) {
  AskGroup& group = *ask.group;
  RemoveFromGroup(ask);
  RefreshGroup(group, ask);
}

void PendingQueue::JoinGroup(Task& ask, AskGroup& group) {
  AddToGroup(ask, group);
  UpdateEstimate(group);
  group.overdue_time = ask.backlog.overdue_time;
  RefreshGroup(group, ask);
}

AskGroup& PendingQueue::GetOrCreateGroup(const Task& ask) {
  const bool is_atomic = ask.gang != nullptr && !ask.gang->HasMinimum();
  // GangStore moves an elastic gang's required asks out of its surplus.
  AskGroup*& group = !is_atomic                  ? non_atomic_groups_[GetKey(ask)]
                     : ask.gang->min_members > 0 ? ask.gang->surplus
                                                 : ask.gang->waiting;
  if (group == nullptr) group = &CreateGroup(*ask.membership, is_atomic);
  return *group;
}

AskGroup& PendingQueue::CreateGroup(RoleMembership& membership, bool is_atomic) {
  membership.groups.Add(std::make_unique<AskGroup>());
  AskGroup& group = membership.groups.back();
  group.membership = &membership;
  group.is_atomic = is_atomic;
  Attach(group, membership);
  state_.frameworks.UpdateDemandMask(membership);
  return group;
}

void PendingQueue::AddToGroup(Task& ask, AskGroup& group) {
  ask.group = &group;
  group.asks.insert(group.asks.end(), &ask);
  ++ask.ask_class->waiting_count;
  if (!ask.may_preempt) ++group.non_preempting_count;
  if (!group.is_atomic) return;
  group.requested.Add(ask.request().vector);
  group.submit_time =
      group.asks.size() == 1 ? ask.submit_time : std::max(group.submit_time, ask.submit_time);
  if (ask.gang != nullptr && ask.gang->waiting == &group)
    ++ask.gang->submit_time_counts[ask.submit_time];
  group.hold_infeasible_epoch = 0;
}

void PendingQueue::RemoveFromGroup(Task& ask) {
  AskGroup& group = *std::exchange(ask.group, nullptr);
  group.asks.erase(&group.head() == &ask ? group.asks.begin() : group.asks.find(&ask));
  --ask.ask_class->waiting_count;
  if (!ask.may_preempt) --group.non_preempting_count;
  if (!group.is_atomic) return;
  if (ask.gang != nullptr && ask.gang->waiting == &group) {
    auto& counts = ask.gang->submit_time_counts;
    if (--counts[ask.submit_time] == 0) counts.erase(ask.submit_time);
    if (!counts.empty()) group.submit_time = counts.rbegin()->first;
  }
  group.requested.Add(ask.request().vector, -1);
  group.hold_infeasible_epoch = 0;
}

void PendingQueue::RefreshGroup(AskGroup& group, const Task& changed_ask) {
  RoleMembership& membership = *group.membership;
  blocked_.Remove(group);
  if (group.asks.empty()) {
    if (Gang* gang = changed_ask.gang) {
      if (gang->waiting == &group) gang->waiting = nullptr;
      if (gang->surplus == &group) gang->surplus = nullptr;
    }
    if (!group.is_atomic) non_atomic_groups_.erase(GetKey(changed_ask));
    timers_.Set(group, kNever);
    SetOverdueKey(group, {kNever, 0});
    if (skip_set_ != nullptr) skip_set_->groups_.Remove(group);
    Detach(group);
    membership.groups.Remove(group);
    if (membership.groups.empty()) stale_memberships_.Remove(membership);
    state_.sorter.UpdateCost(membership);
    state_.frameworks.UpdateDemandMask(membership);
    return;
  }
  const Task& head = group.head();
  // One more or one fewer of equal asks does not change what the next one needs.
  if (group.is_atomic || group.ask_class != head.ask_class) {
    group.placement_history.reset();
    group.preemption_failure.reset();
  }
  group.displacement_position.reset();
  if (group.ask_class != head.ask_class) {
    group.ask_class = head.ask_class;
    group.cursor = {};
    if (!group.is_atomic) group.requested = head.request().vector;
  }
  if (!group.is_atomic) {
    group.submit_time = head.submit_time;
    group.overdue_time = head.backlog.overdue_time;
  }
  UpdateDemandMask(group);
}

Time PendingQueue::GetPreemptionTime(Time submit_time) const {
  return state_.options.preempt_after ? submit_time + *state_.options.preempt_after : kNever;
}

Time PendingQueue::GetHoldTime(const AskGroup& group) const {
  const std::optional<Duration>& hold_after = state_.options.hold_after;
  const bool is_auto = hold_after == kAutoHoldAfter;
  if (!hold_after || (is_auto && group.estimate.has_history && group.overdue_time != kNever))
    return kNever;
  return std::max(group.submit_time, GetLastExpiryTime(group)) +
         (is_auto ? kMinAutoHoldAfter : *hold_after);
}

Time PendingQueue::GetEstimatedHoldTime(const AskGroup& group) const {
  if (state_.options.hold_after != kAutoHoldAfter) return kNever;
  return std::max(group.overdue_time, GetLastExpiryTime(group) + kMinAutoHoldAfter);
}

void PendingQueue::SetOverdueKey(AskGroup& group, OverdueKey key) {
  if (group.overdue_key == key) return;
  if (group.overdue_key.first != kNever) overdue_groups_.erase(group.overdue_key);
  group.overdue_key = key;
  if (key.first != kNever) overdue_groups_[key] = &group;
}

void PendingQueue::UpdateDemandMask(AskGroup& group) {
  Time deadline = kNever;
  // Also lowers `deadline` to a `time` in the future.
  const auto has_reached = [&](Time time) {
    if (time > state_.now) deadline = std::min(deadline, time);
    return time <= state_.now;
  };
  // An ask past its overdue time goes before cheaper ones, so that estimates cannot starve it.
  const bool has_cost = state_.options.role_sorter == Sorter::kHdrf && group.estimate.cost > 0 &&
                        !has_reached(group.overdue_time);
  const Task& head = group.head();
  SetKey(group, {.cost = has_cost ? group.estimate.cost : 0,
                 .value = -static_cast<double>(head.priority),
                 .tie_breaker = head.sequence_number});
  state_.sorter.UpdateCost(*group.membership);

  const bool is_active = group.membership->framework->is_active() && IsComplete(group);
  const bool is_overdue =
      !group.nomination && has_reached(GetEstimatedHoldTime(group)) && is_active;
  SetOverdueKey(group, is_overdue ? OverdueKey(GetEstimatedHoldTime(group), head.sequence_number)
                                  : OverdueKey(kNever, 0));

  DemandMask demand = DemandMask::ForAskClass(group.ask_class->index()) | DemandMask::Waiting();
  const bool is_nominated = group.HasNomination(Nomination::Type::kPreemption);
  if (group.non_preempting_count == 0 &&
      has_reached(is_nominated ? group.nomination->expiry_time
                               : GetPreemptionTime(group.submit_time))) {
    demand |= DemandMask::Preemption();
  }
  if (!group.nomination && has_reached(GetHoldTime(group))) demand |= DemandMask::Hold();
  if (group.HasNomination(Nomination::Type::kHold)) {
    deadline = std::min(deadline, GetExpiryTime(group));
    if (group.nomination->may_be_ready) demand |= DemandMask::HoldReady();
  }
  // It may start even if the class of its head fits no agent.
  if (HasSurplusAsks(group)) demand |= DemandMask::HoldReady();
  timers_.Set(group, deadline);
  if (BlockedGroups::Has(group)) demand.Remove(DemandMask::AnyAskClass());
  if (group.skip_hook.index != IndexedSetHook::kNone ||
      (BlockedGroups::Has(group) && group.block_cause == BlockCause())) {
    demand = DemandMask::Waiting();
  }
  SetDemand(group, is_active ? demand : DemandMask());
}

void PendingQueue::Block(AskGroup& group, BlockCause cause) {
  blocked_.Add(group, cause);
  UpdateDemandMask(group);
}

void PendingQueue::UnblockByRole(const Role* role) {
  blocked_.RemoveByRole(role, [&](AskGroup& group) { UpdateDemandMask(group); });
}

void PendingQueue::UnblockIfTotalsChanged() {
  const uint64_t version = state_.agents.totals_version();
  if (std::exchange(totals_version_, version) != version) UnblockByRole(nullptr);
}

void PendingQueue::UpdateGroups(RoleMembership& membership) {
  for (const auto& group : membership.groups) {
    if (group->ask_class->selector != membership.selector()) {
      if (!group->is_atomic) non_atomic_groups_.erase(GetKey(group->head()));
      for (Task* ask : group->asks) {
        --ask->ask_class->waiting_count;
        SetAskClass(*ask, ask->ask_class->request);
        ++ask->ask_class->waiting_count;
      }
      if (!group->is_atomic) non_atomic_groups_[GetKey(group->head())] = group.get();
    }
    RefreshGroup(*group, group->head());
  }
}

GroupSkipSet::GroupSkipSet(PendingQueue& pending) : pending_(pending) {
  CHECK(std::exchange(pending_.skip_set_, this) == nullptr);
}

GroupSkipSet::~GroupSkipSet() {
  Clear();
  pending_.skip_set_ = nullptr;
}

void GroupSkipSet::Add(AskGroup& group) {
  groups_.Add(&group);
  SetDemand(group, DemandMask::Waiting());
}

void GroupSkipSet::Clear() {
  while (!groups_.empty()) pending_.UpdateDemandMask(groups_.Pop());
}

}  // namespace allot
