#include "allocator/preemption/nominee_placer.h"

#include "allocator/placement/domain_rules.h"
#include "allocator/preemption/own_nominations.h"

namespace allot {

void NomineePlacer::PlaceOnOwnNominations() {
  const auto& store_memberships = stores_.nominations.preempting_memberships();
  const std::vector<RoleMembership*> memberships(store_memberships.begin(),
                                                 store_memberships.end());
  for (const RoleMembership* membership : memberships) {
    const auto place_next = [&] {
      Displacement plan;
      VisitInOrder<AskGroup>(*membership, DemandMask::Waiting(), [&](AskGroup& group) {
        if (!OutranksNomination(group)) return true;
        if (!MayDisplace(group) || placers_.gang.IsPlaceable(group)) return false;
        plan = PlanDisplacement(group);
        group.displacement_position = state_.dirty.change_log().end();
        return !plan.assignments.empty();
      });
      if (plan.assignments.empty()) return false;
      for (AskGroup* displaced : plan.displaced) stores_.nominations.Displace(*displaced);
      stores_.reservations.MarkStale();
      stores_.tasks.Place(plan.assignments);
      return true;
    };
    while (place_next()) {
    }
  }
}

// False if PlanDisplacement() has failed, and no change since could help.
bool NomineePlacer::MayDisplace(AskGroup& group) {
  if (!group.displacement_position) return true;
  const ChangeLog& log = state_.dirty.change_log();
  const auto is_own = [&](const Assignment* item) { return item->membership == group.membership; };
  const bool may_help =
      placers_.single.FitsAnyAgent(group.head()) ||
      log.MayHaveMatch(*group.displacement_position, [&](const ChangeLog::Entry& change) {
        const Agent* agent = state_.agents.At(change.slot);
        return agent != nullptr && std::ranges::any_of(agent->nominated_allocations, is_own);
      });
  if (!may_help) group.displacement_position = log.end();
  return may_help;
}

NomineePlacer::Displacement NomineePlacer::PlanDisplacement(AskGroup& group) {
  const PlacementUnit unit = placers_.gang.GetPlacementUnit(group.head());
  Displacement plan;
  plan.displaced =
      FindDisplacedNominations(accounting_.usage, ListOutrankedNominations(state_, group), [&] {
        PlacementPlan attempt = placers_.gang.Plan(unit);
        if (attempt.empty()) return false;
        plan.assignments = std::move(attempt);
        return true;
      });
  return plan;
}

bool NomineePlacer::IsNominationSatisfiable(std::span<const Assignment> assignments) const {
  absl::flat_hash_map<Agent*, Resources> by_agent;
  Resources total;
  for (const Assignment& assignment : assignments) {
    by_agent[assignment.agent] += assignment.resources;
    total += assignment.resources;
  }
  const auto is_free = [](const auto& entry) {
    return GetFreeIgnoringNominations(*entry.first).Contains(entry.second);
  };
  return std::ranges::all_of(by_agent, is_free) &&
         accounting_.quota.FitsLimits(*assignments.front().membership, total);
}

PlacementPlan NomineePlacer::PlanNominated(AskGroup& group) {
  const Nomination& nomination = *group.nomination;
  if (nomination.awaited_victims.empty() && IsNominationSatisfiable(nomination.assignments) &&
      CanStartAsNominated(state_, accounting_.usage, group)) {
    return {nomination.assignments.begin(), nomination.assignments.end()};
  }
  Transaction transaction(accounting_.usage);
  transaction.ExcludeNomination(group);
  return placers_.gang.AssignAll(placers_.gang.GetPlacementUnit(group.head()),
                                 nomination.assignments, false);
}

// A preemptor may depend on other preemptors' victims: on its agents, in the domains of its rules,
// or under a limit that it shares with them.
void NomineePlacer::AwaitOtherVictims(AskGroup& group) {
  const auto await_if_departing = [&](Task* task) {
    if (task->is_departing) stores_.nominations.AwaitVictim(group, *task);
  };
  for (const Assignment& assignment : group.nomination->assignments) {
    std::ranges::for_each(assignment.agent->tasks, await_if_departing);
    if (!HasTaskDependentRules(state_, *assignment.ask)) continue;
    std::ranges::for_each(ListConflictingTasks(state_, *assignment.ask, *assignment.agent),
                          await_if_departing);
  }
  accounting_.quota.ForEachBound(
      *group.membership, *state_.root().path, {}, [&](const QuotaBound& bound) {
        if (bound.type == QuotaBound::Type::kHeadroom ||
            !group.nomination->awaited_victims.empty() ||
            group.requested[bound.name] <= bound.GetActualRemaining()) {
          return;
        }
        const TaskSet& victims = stores_.evictions.victims();
        const auto victim = std::ranges::find_if(victims, [&](const Task* task) {
          return task->is_departing && CountsAgainstBound(*task, bound);
        });
        if (victim != victims.end()) stores_.nominations.AwaitVictim(group, **victim);
      });
}

bool NomineePlacer::IsReady(AskGroup& group) {
  return (stores_.nominations.IsDue(group) && !PlanNominated(group).empty()) ||
         (OutranksNomination(group) && !placers_.gang.IsPlaceable(group) &&
          !PlanDisplacement(group).assignments.empty());
}

void NomineePlacer::PlaceReady() {
  for (AskGroup* group : stores_.nominations.TakeDue()) {
    const PlacementPlan plan = PlanNominated(*group);
    if (!plan.empty()) {
      stores_.tasks.Place(plan);
    } else if (group->nomination->awaited_victims.empty()) {
      AwaitOtherVictims(*group);
      if (group->nomination->awaited_victims.empty()) stores_.nominations.Remove(*group);
    }
  }
}

}  // namespace allot
