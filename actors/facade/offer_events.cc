#include "actors/facade/offer_events.h"

#include <allot/catalog.h>

#include "actors/facade/agent_events.h"
#include "base/status.h"

namespace allot::facade {
namespace {

absl::Status OfferNotFoundError(OfferId offer) {
  return NotFoundError("offer ", offer, " is not outstanding");
}

// An upper bound of the entries that `step` adds to its agent's total.
int CountAddedResources(const v1::Step& step) {
  return step.reserve().resources_size() + step.create().resources_size() +
         step.convert().converted_size();
}

}  // namespace

absl::Status TranslateAccept(FacadeContext& context, const v1::Event& event,
                             const EventSource& source) {
  const v1::Accept& accept = event.accept();
  const OfferRecord* offer = nullptr;
  for (const OfferId id : accept.offers()) {
    offer = FindOrNull(context.registry.offers, id);
    if (offer == nullptr) return OfferNotFoundError(id);
  }
  if (offer == nullptr) return NotFoundError("there is no offer to accept");
  MasterUsage usage;
  int added_resource_count = 0;
  for (const v1::Step& step : accept.steps()) {
    added_resource_count += CountAddedResources(step);
    if (!step.has_launch()) continue;
    ++usage.tasks;
    usage.bytes += std::ssize(step.launch().task()) + std::ssize(step.launch().payload());
  }
  if (added_resource_count > 0 &&
      offer->agent->resource_count + added_resource_count > limits::kMaxAgentResources) {
    return OutOfRangeError("agent ", Quoted(offer->agent->id), " would exceed the limit of ",
                           limits::kMaxAgentResources, " distinct resources");
  }
  if (usage.tasks > 0) {
    ALLOT_RETURN_IF_ERROR(
        context.limiter.Reserve(source.IsOperator() ? nullptr : &offer->framework->user, usage));
  }
  context.next_batch.Add(event, source);
  if (usage.tasks < accept.steps_size()) QueryAgentTotal(context, offer->agent->id);
  return absl::OkStatus();
}

// Adds one event for each offer, so that a concurrent rescind of one does not refuse the others.
absl::Status TranslateDecline(FacadeContext& context, const v1::Event& event,
                              const EventSource& source) {
  const v1::Decline& decline = event.decline();
  std::optional<double> refuse_seconds;
  if (decline.has_refuse_seconds()) refuse_seconds = decline.refuse_seconds();
  bool is_valid = decline.offers().empty();
  for (const OfferId id : decline.offers()) {
    if (!context.registry.offers.contains(id)) continue;
    context.next_batch.AddDecline(id, refuse_seconds, source);
    is_valid = true;
  }
  return is_valid ? absl::OkStatus() : OfferNotFoundError(decline.offers(0));
}

void OnOffersAccepted(FacadeContext& context, const v1::Event& event,
                      const EventSource& /*source*/) {
  for (const OfferId id : event.accept().offers()) context.registry.offers.erase(id);
}

void OnOffersDeclined(FacadeContext& context, const v1::Event& event, const EventSource& source) {
  for (const OfferId id : event.decline().offers()) {
    if (source.is_offer_timeout || source.IsOperator()) {
      const OfferRecord& offer = context.registry.offers.at(id);
      context.updates.AddRescind(offer.framework->peer, id, offer);
    }
    context.registry.offers.erase(id);
  }
}

void ProcessOfferUpdates(FacadeContext& context, const Parcel<v1::Updates>& updates) {
  Registry& registry = context.registry;
  const std::optional<Duration>& timeout = context.options.offer_timeout;
  const Time expiry_time = timeout ? context.now + *timeout : kNever;
  for (const v1::Offer& offer : updates->offers()) {
    FrameworkRecord& framework = registry.frameworks.at(offer.framework());
    AgentRecord& agent = registry.agents.at(offer.agent());
    registry.offers.try_emplace(registry.offers.end(), offer.id(),
                                OfferRecord{&framework, &agent, offer.role(), expiry_time});
    if (framework.peer == kInvalidPeerId) context.orphaned_offers.push_back(offer.id());
    context.updates.AddOffer(framework.peer, offer, agent, updates);
  }
  for (const v1::Offer& offer : updates->rescinds()) {
    registry.offers.erase(offer.id());
    context.updates.AddRescind(registry.frameworks.at(offer.framework()).peer, offer, updates);
  }
  for (const v1::InverseOffer& offer : updates->inverse_offers()) {
    context.updates.AddInverseOffer(registry.frameworks.at(offer.framework()).peer, offer, updates);
  }
}

void DeclineOrphanedOffers(FacadeContext& context) {
  absl::flat_hash_set<const FrameworkRecord*> suppressed;
  for (const OfferId id : std::exchange(context.orphaned_offers, {})) {
    const OfferRecord* offer = FindOrNull(context.registry.offers, id);
    if (offer == nullptr) continue;
    context.next_batch.AddDecline(id, 0, {});
    if (offer->framework->peer == kInvalidPeerId && suppressed.insert(offer->framework).second) {
      v1::Event& event = context.next_batch.CreateEvent();
      event.mutable_suppress()->set_framework(offer->framework->id);
      context.next_batch.Add(event);
    }
  }
}

void DeclineExpiredOffers(FacadeContext& context) {
  for (const auto& [id, offer] : context.registry.offers) {
    if (offer.expiry_time > context.now) return;
    // The shortest filter: the next run serves the others, even if this framework is first in
    // order.
    context.next_batch.AddDecline(id, ToSeconds(context.options.allocator.interval),
                                  {.is_offer_timeout = true});
  }
}

}  // namespace allot::facade
