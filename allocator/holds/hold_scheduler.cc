#include "allocator/holds/hold_scheduler.h"

namespace allot {
namespace {

// Each hold is checked in every cycle, and a new one scans all agents.
constexpr size_t kMaxHolds = 16;
// An attempt to reserve takes time linear in the number of tasks, so a loop makes only this many
// for overdue groups, and as many for others.
constexpr int kMaxReservationAttempts = 4;
// After a failed attempt to reserve, a group waits this long.
constexpr Duration kReservationRetryInterval = std::chrono::seconds(60);

}  // namespace

bool HoldScheduler::MayUse(TimeBasis basis, bool is_overdue) const {
  if (!stores_.timeline.HasEndTimes(basis)) return false;
  return basis == TimeBasis::kTimeLimit ? is_overdue : services_.budget.AllowsHold(is_overdue);
}

bool HoldScheduler::MayReserve(bool is_overdue) const {
  return attempt_counts_[is_overdue ? 1 : 0] < kMaxReservationAttempts &&
         !stores_.reservations.has_overdue() &&
         (MayUse(TimeBasis::kTimeLimit, is_overdue) || MayUse(TimeBasis::kEstimate, is_overdue));
}

bool HoldScheduler::MayReserve(const AskGroup& group, bool is_overdue) const {
  const uint64_t epoch = state_.dirty.capacity_epoch();
  return MayReserve(is_overdue) && !group.nomination && group.hold_infeasible_epoch != epoch &&
         state_.now >= group.reservation_retry_time &&
         state_.agents.MayFitAnyAgent(group.head().request()) &&
         quota_.FitsQuota(*group.membership, group.requested, GetHoldQuotaMode(group));
}

bool HoldScheduler::MayHoldAgents() const {
  return !stores_.reservations.has_overdue() && stores_.nominations.holds().size() < kMaxHolds &&
         services_.budget.AllowsHold(true) && planner_.HasAgentsLeft();
}

bool HoldScheduler::MayHold(AskGroup& group) {
  return MayReserve(group, true) || (MayHoldAgents() && planner_.MayHold(group));
}

bool HoldScheduler::Reserve(AskGroup& group, bool is_overdue) {
  if (!MayReserve(group, is_overdue)) return false;
  ++attempt_counts_[is_overdue ? 1 : 0];
  for (const TimeBasis basis : {TimeBasis::kTimeLimit, TimeBasis::kEstimate}) {
    if (basis == TimeBasis::kEstimate && group.has_missed_estimate) continue;
    if (MayUse(basis, is_overdue) && services_.backfiller.Reserve(group, basis, is_overdue)) {
      return true;
    }
  }
  group.reservation_retry_time = state_.now + kReservationRetryInterval;
  // A failure by estimates alone must not delay the attempt by time limits.
  if (!is_overdue) {
    group.reservation_retry_time =
        std::min(group.reservation_retry_time, stores_.pending.GetOverdueTime(group));
  }
  return false;
}

bool HoldScheduler::Hold(AskGroup& group) {
  if (Reserve(group, true)) return true;
  if (!MayHoldAgents() || !planner_.MayHold(group)) return false;
  const PlacementPlan plan = planner_.Plan(group);
  if (plan.empty()) return false;
  stores_.reservations.Set(std::nullopt);
  stores_.nominations.Add(Nomination::Type::kHold, group, plan);
  return true;
}

bool HoldScheduler::HoldLongestOverdue() {
  const auto& overdue = stores_.pending.overdue_groups();
  while (!overdue.empty() && MayHoldAny()) {
    const auto next = overdue.lower_bound(overdue_cursor_);
    if (next == overdue.end()) break;
    overdue_cursor_ = next->first;
    AskGroup& group = *next->second;
    // It is examined again after each grant, until it is placed or no longer fits.
    if (placer_.IsPlaceable(group)) break;
    ++overdue_cursor_.second;
    if (MayHold(group) && Hold(group)) return true;
  }
  return false;
}

bool HoldScheduler::ReserveFirstInOrder(const AskGroup& next) {
  if (!MayReserve(false)) return false;
  AskGroup* first = FindInOrder<AskGroup>(state_.root(), DemandMask::Waiting(),
                                          [](const AskGroup&) { return true; });
  const BackfillReservation* reservation = stores_.reservations.get();
  if (first == &next || (reservation != nullptr && reservation->group == first)) return false;
  return MayReserve(*first, false) && !placer_.IsPlaceable(*first) && Reserve(*first, false);
}

PlacementPlan PlanOnOwnHolds(UsageTracker& usage, const NominationStore& nominations,
                             GangPlacer& placer, AskGroup& group) {
  const auto is_outranked = [&](const AskGroup* hold) {
    return hold->membership == group.membership && hold->head().priority < group.head().priority;
  };
  if (std::ranges::none_of(nominations.holds(), is_outranked) || placer.IsPlaceable(group))
    return {};
  Transaction transaction(usage);
  for (const AskGroup* hold : nominations.holds()) {
    if (is_outranked(hold)) transaction.ExcludeNomination(*hold);
  }
  return placer.Plan(placer.GetPlacementUnit(group.head()));
}

}  // namespace allot
