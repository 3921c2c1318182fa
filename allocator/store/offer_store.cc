#include "allocator/store/offer_store.h"

namespace allot {
namespace {

void AppendDescription(const OutstandingOffer& offer, std::vector<Offer>& list) {
  list.emplace_back(offer.id, offer.membership->framework->id, offer.membership->role->path->key(),
                    offer.agent->id, offer.resources);
}

}  // namespace

// A three-stage pipeline: each stage reads the memory that the previous one prefetched.
void OfferStore::Prefetch(OfferId id) {
  const auto get_earlier_id = [&](size_t call_count) -> OfferId& {
    return prefetched_ids_[(prefetch_count_ - call_count) % prefetched_ids_.size()];
  };
  ++prefetch_count_;
  offers_.Prefetch(get_earlier_id(0) = id);
  if (const OutstandingOffer* offer = Find(get_earlier_id(kPrefetchStride))) {
    offer->agent->Prefetch();
    offer->resources.Prefetch();
    PrefetchUpTo(offer->membership->allocated, offer->membership->filtered_slots);
  }
  if (const OutstandingOffer* offer = Find(get_earlier_id(2 * kPrefetchStride))) {
    offer->resources.PrefetchKinds();
    offer->agent->free().Prefetch();
    offer->agent->filters.prefetch(offer->membership);
    offer->membership->framework->Prefetch();
  }
}

OutstandingOffer& OfferStore::Add(RoleMembership& membership, Agent& agent, Resources resources) {
  const OfferId id = next_id_++;
  OutstandingOffer& offer = offers_.Add(id, {{&membership, &agent, std::move(resources)}});
  offer.id = id;
  usage_.AddAllocation(offer);
  agent.offers.Add(&offer);
  membership.offers.Add(&offer);
  AppendDescription(offer, effects_.offers);
  ++unsent_count_;
  maintenance_.MarkDirty(agent);
  return offer;
}

void OfferStore::Grow(OutstandingOffer& offer, const Resources& added) {
  usage_.AddAllocation({offer.membership, offer.agent, added});
  offer.resources += added;
  FindUnsent(offer)->resources = offer.resources;
}

Offer* OfferStore::FindUnsent(const OutstandingOffer& offer) {
  const size_t age = next_id_ - offer.id;
  return age <= unsent_count_ ? &effects_.offers[effects_.offers.size() - age] : nullptr;
}

void OfferStore::MarkSent() {
  last_sent_count_ = std::exchange(unsent_count_, 0);
  if (!std::exchange(has_rescinded_unsent_, false)) return;
  std::erase_if(effects_.offers, [](const Offer& offer) { return offer.resources.empty(); });
}

void OfferStore::Remove(OutstandingOffer& offer) {
  offer.agent->offers.Remove(offer);
  offer.membership->offers.Remove(offer);
  usage_.RemoveAllocation(offer);
  nominations_.HandleRelease(offer);
  offers_.Erase(offer.id);
}

void OfferStore::Rescind(OutstandingOffer& offer) {
  if (Offer* unsent = FindUnsent(offer)) {
    unsent->resources = {};
    has_rescinded_unsent_ = true;
  } else {
    AppendDescription(offer, effects_.rescinds);
  }
  Remove(offer);
}

void OfferStore::RescindAllOn(Agent& agent) {
  while (!agent.offers.empty()) Rescind(agent.offers.back());
}

void OfferStore::RescindAllOf(RoleMembership& membership) {
  while (!membership.offers.empty()) Rescind(membership.offers.back());
}

void OfferStore::RescindInSubtree(const Role& subtree,
                                  absl::FunctionRef<bool(const RoleMembership&)> matches) {
  if (offers_.size() == 0) return;
  VisitAll<RoleMembership>(subtree, [&](RoleMembership& membership) {
    if (matches(membership)) RescindAllOf(membership);
  });
}

}  // namespace allot
