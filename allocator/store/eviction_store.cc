#include "allocator/store/eviction_store.h"

namespace allot {
namespace {

template <class Map>
void RemoveFromMap(Map& sets, typename Map::key_type key, Task& task) {
  const auto found = sets.find(key);
  if (found == sets.end()) return;
  found->second.Remove(task);
  if (found->second.tasks.empty()) sets.erase(found);
}

}  // namespace

void CandidateSet::Add(Task& task) {
  role = task.membership->role;
  const ResourceVector size = SumScalars(task.resources, kExemptFromQuota | Kind::kReserved);
  if (tasks.empty()) min_size = size;
  for (NameIndex name = 0; name < min_size.size(); ++name) {
    min_size.At(name) = std::min(min_size[name], size[name]);
  }
  if (tasks.insert(&task).second && task.is_loan) ++loan_count;
}

void CandidateSet::Remove(Task& task) {
  if (tasks.erase(&task) > 0 && task.is_loan) --loan_count;
}

EvictionStore::EvictionStore(ClusterState& state, UsageTracker& usage)
    : state_(state),
      usage_(usage),
      tracks_priorities_(HasPolicy(state.options, PreemptionPolicy::kPriority)) {}

void EvictionStore::Protect(Task& task, Time end_time) {
  timers_.Set(task, end_time > state_.now ? end_time : kNever);
  if (end_time <= state_.now) AddCandidate(task);
}

void EvictionStore::AddCandidate(Task& task) {
  if (task.is_preemptible) by_role_[task.membership->role].Add(task);
  if (tracks_priorities_) by_membership_[task.membership].Add(task);
}

void EvictionStore::RemoveCandidate(Task& task) {
  if (task.is_preemptible) RemoveFromMap(by_role_, task.membership->role, task);
  if (tracks_priorities_) RemoveFromMap(by_membership_, task.membership, task);
}

void EvictionStore::HandleStop(Task& task) {
  timers_.Set(task, kNever);
  if (task.is_victim) {
    victims_.erase(&task);
  } else {
    RemoveCandidate(task);
  }
}

void EvictionStore::HandleResize(Task& task) {
  if (!task.is_victim && !IsProtected(task)) AddCandidate(task);
}

void EvictionStore::AddVictim(Task& task) {
  RemoveCandidate(task);
  task.is_victim = true;
  victims_.insert(&task);
  usage_.SetDeparting(task, true);
  timers_.Set(task, state_.now + kEvictionTimeout);
}

void EvictionStore::RemoveVictim(Task& victim) {
  victim.is_victim = false;
  victims_.erase(&victim);
  usage_.SetDeparting(victim, false);
  Protect(victim, state_.now + kEvictionTimeout);
}

const CandidateSet* EvictionStore::FindPriorityCandidates(const RoleMembership& membership) const {
  const auto found = by_membership_.find(&membership);
  return found != by_membership_.end() ? &found->second : nullptr;
}

void EvictionStore::Expire() {
  while (Task* task = timers_.PopDue(state_.now)) {
    if (task->is_victim) {
      usage_.SetDeparting(*task, false);
    } else {
      AddCandidate(*task);
      usage_.LogChange(*task, ChangeLog::Type::kAcquire);
    }
    state_.dirty.Record(ClusterChange::kDemand);
  }
}

}  // namespace allot
