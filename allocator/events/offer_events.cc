#include "allocator/events/offer_events.h"

#include <allot/allocator.h>

#include "allocator/events/operation_executor.h"

namespace allot {

absl::StatusOr<OfferEvents::OfferList> OfferEvents::FindOffers(std::span<const OfferId> ids) {
  OfferList offers;
  offers.reserve(ids.size());
  absl::Status status;
  for (const OfferId id : ids) {
    OutstandingOffer* offer = stores_.offers.Find(id);
    if (offer == nullptr || std::exchange(offer->is_marked, true)) {
      status = offer == nullptr ? NotFoundError("the offer ", id, " is not outstanding")
                                : InvalidArgumentError("the offer ", id, " is given twice");
      break;
    }
    offers.push_back(offer);
  }
  for (OutstandingOffer* offer : offers) offer->is_marked = false;
  if (!status.ok()) return status;
  return offers;
}

absl::StatusOr<std::optional<Time>> OfferEvents::ComputeFilterDeadline(Duration refuse) const {
  if (refuse < Duration(0)) return OutOfRangeError("the time to refuse is negative");
  if (refuse == Duration(0)) return std::nullopt;
  return state_.now + std::min(std::max(refuse, state_.options.interval), limits::kMaxFilterTime);
}

absl::Status OfferEvents::Decline(std::span<const OfferId> ids, Duration refuse) {
  ALLOT_ASSIGN_OR_RETURN(deadline, ComputeFilterDeadline(refuse));
  ALLOT_ASSIGN_OR_RETURN(offers, FindOffers(ids));
  for (size_t i = 0; i < offers.size(); ++i) {
    if (const size_t ahead = i + Allocator::kPrefetchAhead; ahead < ids.size()) {
      stores_.offers.Prefetch(ids[ahead]);
    }
    OutstandingOffer& offer = *offers[i];
    if (deadline) stores_.filters.Add(*offer.membership, *offer.agent, offer.resources, *deadline);
    stores_.offers.Remove(offer);
  }
  return absl::OkStatus();
}

absl::Status OfferEvents::Accept(std::span<const OfferId> ids, std::span<const Step> steps,
                                 Duration refuse) {
  ALLOT_ASSIGN_OR_RETURN(deadline, ComputeFilterDeadline(refuse));
  ALLOT_ASSIGN_OR_RETURN(offers, FindOffers(ids));
  if (offers.empty()) return NotFoundError("there is no offer to accept");
  RoleMembership& membership = *offers.front()->membership;
  Agent& agent = *offers.front()->agent;
  Resources pool;
  for (const OutstandingOffer* offer : offers) {
    if (offer->membership != &membership || offer->agent != &agent) {
      return InvalidArgumentError(
          "offers that are accepted together must be of one framework, role and agent");
    }
    pool += offer->resources;
  }
  OperationExecutor executor(state_.catalog, usage_, stores_, agent, &membership, std::move(pool));
  ALLOT_RETURN_IF_ERROR(executor.Check(steps));

  for (OutstandingOffer* offer : offers) stores_.offers.Remove(*offer);
  executor.Apply(steps);
  if (deadline) {
    const Resources remainder = executor.GetRemainder();
    if (!remainder.empty()) stores_.filters.Add(membership, agent, remainder, *deadline);
  }
  return absl::OkStatus();
}

absl::Status OfferEvents::AnswerInverseOffer(absl::string_view framework_id,
                                             absl::string_view agent_id, bool accept,
                                             Duration refuse) {
  ALLOT_ASSIGN_OR_RETURN(deadline, ComputeFilterDeadline(refuse));
  ALLOT_ASSIGN_OR_RETURN(framework, state_.FindFramework(framework_id));
  ALLOT_ASSIGN_OR_RETURN(agent, state_.FindAgent(agent_id));
  if (!stores_.maintenance.Answer(*framework, *agent, accept, deadline)) {
    return NotFoundError("the framework ", Quoted(framework_id),
                         " has no unanswered inverse offer for ", Quoted(agent_id));
  }
  return absl::OkStatus();
}

}  // namespace allot
