#include "allocator/holds/backfiller.h"

namespace allot {

PlacementPlan Backfiller::PlanReserved() {
  const BackfillReservation& reservation = *stores_.reservations.get();
  AskGroup& group = *reservation.group;
  if (!reservation.is_overdue || !planner_.HasAggregateCapacity(group)) return {};
  return placers_.gang.AssignAll(placers_.gang.GetPlacementUnit(group.head()),
                                 planner_.ToFallback(reservation.witness), MayBorrow(group));
}

void Backfiller::UpdateReservation() {
  BackfillReservation* reservation = stores_.reservations.get();
  if (reservation == nullptr) return;
  if (const PlacementPlan plan = PlanReserved(); !plan.empty()) return stores_.tasks.Place(plan);
  reservation->blocked_demand = {};
  if (reservation->capacity_epoch == state_.dirty.capacity_epoch()) {
    return planner_.UpdateQuotaSlack(*reservation);
  }
  // Tasks that backfill by estimates may overrun each new start time too, so the group holds agents
  // instead, unless that would stop the whole cluster.
  const bool has_missed_estimate = reservation->is_overdue && !reservation->is_promise() &&
                                   state_.now >= reservation->start_time &&
                                   reservation->witness.size() < state_.agents.size();
  reservation->group->has_missed_estimate |= has_missed_estimate;
  std::optional<BackfillReservation> replanned;
  if (reservation->is_overdue && !has_missed_estimate) {
    replanned = planner_.Plan(*reservation->group, reservation->basis, reservation->witness);
  }
  if (replanned) return SetReservation(*std::move(replanned), true);
  stores_.reservations.Set(std::nullopt);
}

bool Backfiller::Reserve(AskGroup& group, TimeBasis basis, bool is_overdue) {
  std::optional<BackfillReservation> reservation = planner_.Plan(group, basis, {});
  if (!reservation) return false;
  // A group of its own keeps the reservation when another ask of its class is withdrawn.
  if (is_overdue) reservation->group = &stores_.pending.SplitHeadIntoGroup(group);
  SetReservation(*std::move(reservation), is_overdue);
  return true;
}

void Backfiller::SetReservation(BackfillReservation reservation, bool is_overdue) {
  reservation.is_overdue = is_overdue;
  planner_.UpdateQuotaSlack(reservation);
  stores_.reservations.Set(std::move(reservation));
}

bool Backfiller::EndsInTime(const AskGroup& group) const {
  const BackfillReservation& reservation = *stores_.reservations.get();
  const Duration runtime =
      reservation.is_promise() ? group.head().time_limit : group.estimate.GetDuration();
  return runtime <= reservation.start_time - state_.now;
}

bool Backfiller::Overrides(const AskGroup& group, bool serves_guarantee) const {
  const BackfillReservation& reservation = *stores_.reservations.get();
  const AskGroup& reserved = *reservation.group;
  if (&group == &reserved) return true;
  if (!reservation.is_overdue) return serves_guarantee || PrecedesInOrder(group, reserved);
  if (group.membership == reserved.membership) {
    return group.head().priority > reserved.head().priority;
  }
  // An ask that could preempt for its guarantee takes reserved capacity too.
  const Role& role = *group.membership->role;
  if (!serves_guarantee || &role == reserved.membership->role ||
      stores_.pending.GetPreemptionTime(group.submit_time) > state_.now) {
    return false;
  }
  bool is_entitled = true;
  ComputeEntitlement(role, state_.root()).ForEach([&](NameIndex name, Amount entitlement) {
    is_entitled &= group.requested[name] <= entitlement;
  });
  return is_entitled;
}

Backfiller::BackfillPlan Backfiller::CheckPlan(PlacementPlan assignments, bool serves_guarantee) {
  BackfillReservation& reservation = *stores_.reservations.get();
  if (assignments.empty()) return {};
  if (!reservation.quota_slack.empty()) {
    const std::vector<Allocation> grants(assignments.begin(), assignments.end());
    if (!stores_.reservations.HasSpareQuota(grants, !serves_guarantee)) return {};
  }
  std::optional<AsksByAgent> changes = planner_.FitBeside(reservation, assignments);
  if (!changes) return {};
  return {std::move(assignments), *std::move(changes)};
}

Backfiller::BackfillPlan Backfiller::Plan(const PlacementUnit& unit, bool serves_guarantee) {
  PlacementPlan assignments = placers_.gang.Plan(unit);
  if (assignments.empty() || !IsConstrained(*unit.front()->group, serves_guarantee)) {
    return {std::move(assignments)};
  }
  BackfillPlan plan = CheckPlan(std::move(assignments), serves_guarantee);
  if (!plan.assignments.empty()) return plan;
  // The best agents are needed for the reservation, but others may not be.
  const auto has_spare_capacity = [&](const Task& ask, const Agent& agent) {
    return stores_.reservations.HasSpareCapacity(agent, ask.request().vector);
  };
  {
    const Placer::ScopedRestriction restriction(placers_.single, has_spare_capacity);
    assignments = placers_.gang.Plan(unit);
  }
  return CheckPlan(std::move(assignments), serves_guarantee);
}

void Backfiller::Place(const BackfillPlan& plan, bool serves_guarantee) {
  ReservationStore& reservations = stores_.reservations;
  const AskGroup& group = *plan.assignments.front().ask->group;
  if (reservations.get() != nullptr) {
    if (EndsInTime(group)) {
      for (const Assignment& assignment : plan.assignments)
        reservations.MarkSpare(*assignment.agent);
    } else if (Overrides(group, serves_guarantee)) {
      reservations.MarkStale();
    } else {
      reservations.UpdateWitness(plan.witness_changes);
      for (const Assignment& assignment : plan.assignments) reservations.ConsumeQuota(assignment);
    }
  }
  stores_.tasks.Place(plan.assignments);
}

}  // namespace allot
