// Evicts tasks and rescinds offers for asks, and nominates those asks to the capacity.
#pragma once

#include "allocator/preemption/nominee_placer.h"
#include "allocator/preemption/victim_search.h"

namespace allot {

// Where an allocation cycle began.
struct CycleStart {
  uint64_t sequence_number = 0;  // tasks with this one or a higher one started in the cycle
  ChangeLog::Position log_position = 0;
};

class Preemptor {
 public:
  Preemptor(ClusterState& state, Accounting& accounting, Stores& stores, Placers& placers)
      : state_(state), accounting_(accounting), stores_(stores), placers_(placers) {}

  // Preempts for every ask that has waited for `preempt_after` and fits no agent.
  void Run(const CycleStart& start);

 private:
  // A group that is due for a search. Its head stands for it, as an eviction can regroup asks.
  struct Request {
    Task* ask = nullptr;
    SearchScope scope;
  };
  // The requests of one role membership.
  struct RequestQueue {
    const RoleMembership* membership = nullptr;
    size_t order_index = 0;                 // in the fair order
    absl::InlinedVector<double, 3> shares;  // projected, from its top-level role down
    std::vector<Request> requests;          // a heap
  };

  std::vector<RequestQueue> ListRequests();
  void UpdateShares(RequestQueue& queue) const;
  // Returns the ask that follows `request` in its group, if that may preempt next.
  Task* Preempt(const Request& request, const CycleStart& start, VictimSearch& search);
  void ApplyPlan(AskGroup& group, const PreemptionPlan& plan, ScopedProjection& projection);

  ClusterState& state_;
  Accounting& accounting_;
  Stores& stores_;
  Placers& placers_;
  std::vector<Task*> failed_asks_;  // of the current run
};

}  // namespace allot
