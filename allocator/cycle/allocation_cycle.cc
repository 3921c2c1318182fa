#include "allocator/cycle/allocation_cycle.h"

#include "allocator/cycle/gang_repair.h"
#include "allocator/cycle/grant_loop.h"

namespace allot {

void AllocationCycle::Run() {
  if (!state_.dirty.BeginCycle()) return;
  const CycleStart start{stores_.tasks.next_sequence_number(), state_.dirty.change_log().end()};
  if (stores_.pending.size() > 0) placers_.single.Learn(0);

  for (Task* task : stores_.timeline.ListUnevictedExpired()) {
    stores_.tasks.Evict(*task, Eviction::Reason::kTimeLimit, nullptr);
  }
  stores_.pending.RefreshEstimates();
  stores_.pending.UnblockIfTotalsChanged();
  full_classes_.BeginCycle();
  NomineePlacer nominees(state_, accounting_, stores_, placers_);
  nominees.PlaceOnOwnNominations();
  nominees.PlaceReady();
  PlaceOnOwnHolds();
  holds_.backfiller.UpdateReservation();
  RepairGangs();
  const bool has_unmet_guarantees = !state_.root().current_usage.strict.of_children.IsZero();
  if (has_unmet_guarantees) RunGrantLoop(Pass::kGuarantees);
  preemptor_.Run(start);
  if (has_unmet_guarantees) offers_.GenerateOffers(Pass::kGuarantees);
  RunGrantLoop(Pass::kFairShare);
  offers_.GenerateOffers(Pass::kFairShare);

  offers_.FinishCycle();
  full_classes_.EndCycle();
  stores_.maintenance.MakeInverseOffers(stores_.effects.inverse_offers);
  state_.dirty.EndCycle();
}

void AllocationCycle::PlaceOnOwnHolds() {
  const auto& holds = stores_.nominations.holds();
  // A placement can end a hold of the same membership, which reorders `holds`.
  for (size_t index = 0; index < holds.size();) {
    const AskGroup& hold = **std::next(holds.begin(), static_cast<ptrdiff_t>(index));
    PlacementPlan plan;
    VisitInOrder<AskGroup>(*hold.membership, DemandMask::Waiting(), [&](AskGroup& group) {
      if (group.head().priority <= hold.head().priority) return true;
      plan = PlanOnOwnHolds(accounting_.usage, stores_.nominations, placers_.gang, group);
      return !plan.empty();
    });
    index = plan.empty() ? index + 1 : 0;
    if (plan.empty()) continue;
    stores_.reservations.MarkStale();
    stores_.tasks.Place(plan);
  }
}

void AllocationCycle::RepairGangs() {
  for (AskGroup* group : ListGangRepairs(state_, stores_.gangs)) {
    if (!placers_.gang.IsPlaceable(*group)) continue;
    const auto plan = holds_.backfiller.Plan(placers_.gang.GetPlacementUnit(group->head()), false);
    if (!plan.assignments.empty()) holds_.backfiller.Place(plan, false);
  }
}

void AllocationCycle::RunGrantLoop(Pass pass) {
  if (stores_.pending.size() == 0) return;
  GrantLoop(state_, accounting_, stores_, placers_, holds_, full_classes_, offers_, pass).Run();
}

}  // namespace allot
