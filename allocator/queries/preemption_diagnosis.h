// What preemption does, or cannot do, for a waiting ask.
#pragma once

#include "allocator/preemption/preemptor.h"
#include "allocator/queries/reasons.h"

namespace allot {

class PreemptionDiagnosis {
 public:
  struct Result {
    Reasons reasons;
    bool has_plan = false;  // the next cycle preempts for the ask
    bool is_clear = false;  // and places it
  };

  PreemptionDiagnosis(ClusterState& state, Accounting& accounting, Stores& stores, Placers& placers)
      : state_(state), accounting_(accounting), stores_(stores), placers_(placers) {}

  // Both are for an ask that fits no agent; the first for one that has preempted already.
  Reason ExplainNominated(const Task& ask, const PlacementUnit& unit);
  Result Explain(const Task& ask, const PlacementUnit& unit);

 private:
  // For each policy, the reason why it does not apply, or finds no victims.
  Reasons ExplainPolicies(const AskGroup& group, Time preemption_time, VictimSearch& search) const;
  Reason MakeNoVictimsReason(const VictimPolicy& policy, const AskGroup& group,
                             ScopedProjection& projection) const;
  // Whether `plan`, which evicts nothing, fits even while the current victims run.
  bool FitsWithoutPendingEvictions(const PreemptionPlan& plan);

  ClusterState& state_;
  Accounting& accounting_;
  Stores& stores_;
  Placers& placers_;
};

}  // namespace allot
