#include "allocator/store/nomination_store.h"

#include "allocator/accounting/transaction.h"

namespace allot {
namespace {

uint64_t GetHeadSequenceNumber(const AskGroup* group) { return group->head().sequence_number; }

HoldBackoff& GetOrCreateBackoff(AskGroup& group) {
  if (!group.backoff) {
    group.backoff =
        std::make_unique<HoldBackoff>(HoldBackoff{.last_expiry_time = group.submit_time});
  }
  return *group.backoff;
}

}  // namespace

AskGroup& NominationStore::Add(Nomination::Type type, AskGroup& group, const PlacementPlan& plan) {
  reservations_.RemoveIfOwnedBy(group);
  reservations_.MarkStale();
  AskGroup& nominated = pending_.SplitHeadIntoGroup(group);
  nominated.nomination =
      std::make_unique<Nomination>(Nomination{.type = type,
                                              .assignments = {plan.begin(), plan.end()},
                                              .last_release_time = state_.now,
                                              .may_be_ready = true});
  for (Assignment& assignment : nominated.nomination->assignments) {
    assignment.blocks_agent = type == Nomination::Type::kHold;
    usage_.AddNominated(assignment);
  }
  if (type == Nomination::Type::kHold) {
    holds_.Add(&nominated);
    if (const auto time = nominated.backoff
                              ? std::exchange(nominated.backoff->last_release_time, {})
                              : std::nullopt;
        time && *time + GetHoldTimeout(nominated) > state_.now) {
      nominated.nomination->last_release_time = *time;
    }
  } else {
    nominated.nomination->expiry_time = state_.now + EvictionStore::kEvictionTimeout;
    nominated.preemption_failure.reset();
    nominated.membership->preemptors.insert(&nominated);
    preempting_memberships_.Add(nominated.membership);
  }
  nominated.placement_history.reset();
  pending_.UpdateDemandMask(nominated);
  return nominated;
}

void NominationStore::RemoveAndAnnounce(AskGroup& group,
                                        absl::FunctionRef<bool(const Task&)> keeps_waiting) {
  reservations_.RemoveIfOwnedBy(group);
  if (!group.nomination) return;
  for (Assignment& assignment : group.nomination->assignments) {
    if (group.nomination->is_announced && keeps_waiting(*assignment.ask)) {
      effects_.nominations.push_back({group.membership->framework->id, assignment.ask->id, ""});
    }
    usage_.RemoveNominated(assignment);
    std::erase_if(assignment.agent->nominated_allocations,
                  [&](const Assignment* other) { return other->ask->group == &group; });
  }
  for (Task* victim : group.nomination->awaited_victims) {
    preemptors_by_victim_.at(victim).erase(&group);
  }
  if (group.HasNomination(Nomination::Type::kHold)) {
    holds_.Remove(group);
  } else {
    expired_preemptors_.Remove(group);
    group.membership->preemptors.erase(&group);
    if (group.membership->preemptors.empty()) preempting_memberships_.Remove(*group.membership);
  }
  group.placement_history.reset();
  due_preemptors_.Remove(group);
  group.nomination.reset();
  pending_.UnblockLimitedWith(*group.membership);
  pending_.UpdateDemandMask(group);
}

void NominationStore::RemoveAllOn(Agent& agent) {
  while (!agent.nominated_allocations.empty()) {
    AskGroup& group = *agent.nominated_allocations.back()->ask->group;
    if (group.HasNomination(Nomination::Type::kHold)) {
      GetOrCreateBackoff(group).last_release_time = group.nomination->last_release_time;
    }
    Remove(group);
  }
}

void NominationStore::RemoveAllOf(RoleMembership& membership) {
  for (const auto& group : membership.groups) Remove(*group);
}

void NominationStore::RemoveAllAwaiting(Task& victim) {
  const auto found = preemptors_by_victim_.find(&victim);
  if (found == preemptors_by_victim_.end()) return;
  std::vector<AskGroup*> groups(found->second.begin(), found->second.end());
  std::ranges::sort(groups, {}, GetHeadSequenceNumber);
  for (AskGroup* group : groups) Remove(*group);
  preemptors_by_victim_.erase(&victim);
}

void NominationStore::RemoveHoldsAboveQuota(const QuotaChecker& quota) {
  const auto fits_quota = [&](const AskGroup& group) {
    Transaction transaction(usage_);
    transaction.ExcludeNomination(group);
    return quota.FitsQuota(*group.membership, group.requested, GetHoldQuotaMode(group));
  };
  std::vector<AskGroup*> newest_first(holds_.begin(), holds_.end());
  std::ranges::sort(newest_first, std::greater(), GetHeadSequenceNumber);
  for (AskGroup* group : newest_first) {
    if (!fits_quota(*group)) Remove(*group);
  }
}

void NominationStore::AwaitVictim(AskGroup& preemptor, Task& victim) {
  if (!std::exchange(preemptor.nomination->is_announced, true)) {
    for (const Assignment& assignment : preemptor.nomination->assignments) {
      effects_.nominations.push_back(
          {preemptor.membership->framework->id, assignment.ask->id, assignment.agent->id});
    }
  }
  preemptor.nomination->awaited_victims.insert(&victim);
  preemptors_by_victim_[&victim].insert(&preemptor);
}

void NominationStore::NotifyNominations(Agent& agent) {
  for (const Assignment* assignment : agent.nominated_allocations) {
    AskGroup& group = *assignment->ask->group;
    if (group.HasNomination(Nomination::Type::kHold)) {
      group.nomination->last_release_time = state_.now;
      group.nomination->may_be_ready = true;
      pending_.UpdateDemandMask(group);
    } else if (agent.overcommitted.empty()) {
      MarkDue(group);
    }
  }
}

void NominationStore::HandleVictimEnd(Task& victim) {
  const auto preemptors = preemptors_by_victim_.extract(&victim);
  if (preemptors.empty()) return;
  for (AskGroup* group : preemptors.mapped()) {
    group->nomination->awaited_victims.erase(&victim);
    if (group->nomination->awaited_victims.empty()) MarkDue(*group);
  }
}

std::vector<AskGroup*> NominationStore::TakeDue() {
  std::vector<AskGroup*> groups;
  while (!due_preemptors_.empty()) groups.push_back(&due_preemptors_.Pop());
  std::ranges::sort(groups, {}, GetHeadSequenceNumber);
  return groups;
}

void NominationStore::Expire() {
  while (AskGroup* group = pending_.PopDue()) {
    if (group->HasNomination(Nomination::Type::kHold) && GetExpiryTime(*group) <= state_.now) {
      HoldBackoff& backoff = GetOrCreateBackoff(*group);
      backoff.last_expiry_time = GetExpiryTime(*group);
      backoff.timeout = std::min(2 * backoff.timeout, limits::kMaxTime);
      for (const Assignment& assignment : group->nomination->assignments) {
        backoff.agent_ids.insert(assignment.agent->id);
      }
      Remove(*group);
    } else if (group->nomination && group->nomination->expiry_time <= state_.now) {
      group->nomination->has_expired = true;
      expired_preemptors_.Add(group);
    }
    pending_.UpdateDemandMask(*group);
    state_.dirty.Record(ClusterChange::kDemand);
  }
}

}  // namespace allot
