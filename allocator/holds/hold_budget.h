// Limits the capacity that holds without a promised start time keep idle.
#pragma once

#include <deque>

#include "allocator/store/stores.h"

namespace allot {

// Idle capacity is measured in cluster-seconds, over a sliding window of one day.
class HoldBudget {
 public:
  HoldBudget(ClusterState& state, Stores& stores) : state_(state), stores_(stores) {}

  // An overdue ask may use the whole budget, and any other ask half of it.
  bool AllowsHold(bool is_overdue) const;
  // Charges the time from the last charge until `time`, and ends the holds if the budget is spent.
  // Call it before the clock moves to `time`.
  void ChargeUntil(Time time);
  // When the budget may allow holds again, or kNever.
  Time next_deadline() const;

 private:
  struct Bucket {
    Time end_time;
    double charge = 0;
  };

  // The cluster-seconds that the holds keep idle between last_charge_time_ and `time`.
  double ComputeCharge(Time time) const;
  // Whether an offer, or an ask outside `holder`, could use the capacity that `agent` has free.
  bool HasOtherDemand(const Agent& agent, const AskGroup& holder) const;
  double ComputeClusterFraction(const ResourceVector& idle) const;
  void EndHolds();

  ClusterState& state_;
  Stores& stores_;
  std::deque<Bucket> buckets_;  // the oldest first
  double spent_ = 0;
  Time last_charge_time_{0};
};

}  // namespace allot
