#pragma once

#include "allocator/events/validation.h"

namespace allot {

// Implements the methods of Allocator that answer offers and inverse offers.
class OfferEvents {
 public:
  OfferEvents(ClusterState& state, UsageTracker& usage, Stores& stores)
      : state_(state), usage_(usage), stores_(stores) {}

  absl::Status Decline(std::span<const OfferId> ids, Duration refuse);
  absl::Status Accept(std::span<const OfferId> ids, std::span<const Step> steps, Duration refuse);
  absl::Status AnswerInverseOffer(absl::string_view framework_id, absl::string_view agent_id,
                                  bool accept, Duration refuse);

 private:
  using OfferList = absl::InlinedVector<OutstandingOffer*, 2>;

  absl::StatusOr<OfferList> FindOffers(std::span<const OfferId> ids);
  // None if `refuse` installs no filter.
  absl::StatusOr<std::optional<Time>> ComputeFilterDeadline(Duration refuse) const;

  ClusterState& state_;
  UsageTracker& usage_;
  Stores& stores_;
};

}  // namespace allot
