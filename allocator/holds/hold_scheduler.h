// Decides which waiting asks get a reservation or a hold, and which of the two.
#pragma once

#include "allocator/holds/backfiller.h"
#include "allocator/holds/hold_budget.h"
#include "allocator/holds/hold_planner.h"

namespace allot {

// The long-lived services of this layer.
struct HoldServices {
  HoldServices(ClusterState& state, Accounting& accounting, Stores& stores, Placers& placers)
      : backfiller(state, accounting, stores, placers), budget(state, stores) {}

  Backfiller backfiller;
  HoldBudget budget;
};

// Lives for one grant loop.
class HoldScheduler {
 public:
  HoldScheduler(const ClusterState& state, Accounting& accounting, Stores& stores, Placers& placers,
                HoldServices& services)
      : state_(state),
        quota_(accounting.quota),
        stores_(stores),
        placer_(placers.gang),
        services_(services),
        planner_(state, accounting, placers) {}

  // False if Hold() would fail for every group.
  bool MayHoldAny() const { return MayReserve(true) || MayHoldAgents(); }
  // False if Hold() would fail for `group`.
  bool MayHold(AskGroup& group);
  // Gives an overdue `group`, which does not fit, a reservation if its start time is known or can
  // be estimated, and otherwise a hold on agents. Returns false if neither is possible.
  bool Hold(AskGroup& group);

  // Under `hold_after=auto`, both return true if they made a reservation or a hold.
  // For the group that has been overdue the longest, among those that do not fit.
  bool HoldLongestOverdue();
  // For the first group in the fair order, if it does not fit and `next` would overtake it.
  bool ReserveFirstInOrder(const AskGroup& next);

  // See HoldPlanner::WouldFitByHolding().
  bool WouldFitByHolding(const AskGroup& group, const PlacementUnit& unit) {
    return MayHoldAgents() && planner_.WouldFitByHolding(group, unit);
  }

 private:
  bool MayUse(TimeBasis basis, bool is_overdue) const;
  bool MayReserve(bool is_overdue) const;
  bool MayReserve(const AskGroup& group, bool is_overdue) const;
  bool MayHoldAgents() const;
  bool Reserve(AskGroup& group, bool is_overdue);

  const ClusterState& state_;
  const QuotaChecker& quota_;
  Stores& stores_;
  GangPlacer& placer_;
  HoldServices& services_;
  HoldPlanner planner_;
  std::array<int, 2> attempt_counts_{};                      // to reserve, by `is_overdue`
  PendingQueue::OverdueKey overdue_cursor_{Time::min(), 0};  // the groups before it cannot hold
};

// The plan for a group that fits only on capacity that its own role membership holds for asks of
// lower priority. Empty if there is none.
PlacementPlan PlanOnOwnHolds(UsageTracker& usage, const NominationStore& nominations,
                             GangPlacer& placer, AskGroup& group);

}  // namespace allot
