// Implements Allocator::Explain(). It runs the allocation cycle's own rules, inside transactions.
#pragma once

#include "allocator/holds/hold_scheduler.h"
#include "allocator/offers/offer_rule.h"
#include "allocator/placement/placers.h"
#include "allocator/queries/reasons.h"
#include "allocator/store/stores.h"

namespace allot {

class Explainer {
 public:
  Explainer(ClusterState& state, Accounting& accounting, Stores& stores, Placers& placers,
            HoldServices& holds)
      : state_(state), accounting_(accounting), stores_(stores), placers_(placers), holds_(holds) {}

  absl::StatusOr<Reasons> Explain(absl::string_view framework_id, absl::string_view task_id);

 private:
  struct Diagnosis {
    Reasons reasons;
    bool is_permanent = false;  // the ask would not start on an empty cluster either
  };

  Reasons ExplainOffers(Framework& framework);
  Reasons ExplainAsk(Task& ask);
  Reasons ExplainIncompleteGang(const Task& ask);
  // Whether `pass` would place `group` if it reached it.
  bool IsPlaceableInPass(AskGroup& group, Pass pass);
  Reason ExplainSchedulableAsk(Task& ask);
  // The membership that `pass` would serve before `ask`, or null.
  const RoleMembership* FindServedFirst(Task& ask, Pass pass);
  bool WouldGetOffer(RoleMembership& membership, Pass pass) const;
  Diagnosis ExplainUnschedulableAsk(Task& ask, const PlacementUnit& unit);
  void AddQuotaReasons(const AskGroup& group, const ResourceVector& requested,
                       Diagnosis& diagnosis) const;

  ClusterState& state_;
  Accounting& accounting_;
  Stores& stores_;
  Placers& placers_;
  HoldServices& holds_;
};

}  // namespace allot
