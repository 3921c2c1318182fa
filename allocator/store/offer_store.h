// The outstanding offers.
#pragma once

#include <allot/reports.h>

#include "allocator/store/maintenance_store.h"
#include "allocator/store/nomination_store.h"
#include "base/paged_array.h"

namespace allot {

class OfferStore {
 public:
  OfferStore(OfferId first_id, UsageTracker& usage, NominationStore& nominations,
             MaintenanceStore& maintenance, Effects& effects)
      : usage_(usage),
        nominations_(nominations),
        maintenance_(maintenance),
        effects_(effects),
        next_id_(first_id) {}

  size_t size() const { return offers_.size(); }
  OutstandingOffer* Find(OfferId id) const { return offers_.Find(id); }

  // See Allocator::Prefetch().
  void Prefetch(OfferId id);

  // Reserves memory for the offers of a cycle that visits `agent_count` agents.
  void Reserve(size_t agent_count) {
    effects_.offers.reserve(std::max(agent_count, last_sent_count_));
  }
  // The offer stays unsent, and can grow, until MarkSent().
  OutstandingOffer& Add(RoleMembership& membership, Agent& agent, Resources resources);
  void Grow(OutstandingOffer& offer, const Resources& added);
  void MarkSent();
  // Frees the offer's resources, without notifying its framework.
  void Remove(OutstandingOffer& offer);

  void Rescind(OutstandingOffer& offer);
  void RescindAllOn(Agent& agent);
  void RescindAllOf(RoleMembership& membership);
  // Rescinds the offers of the memberships below `subtree` for which matches(membership) is true.
  void RescindInSubtree(const Role& subtree,
                        absl::FunctionRef<bool(const RoleMembership&)> matches);

 private:
  // The offer's entry in the effects, or null if it has been sent.
  Offer* FindUnsent(const OutstandingOffer& offer);

  UsageTracker& usage_;
  NominationStore& nominations_;
  MaintenanceStore& maintenance_;
  Effects& effects_;
  PagedArray<OutstandingOffer> offers_;
  OfferId next_id_;
  size_t unsent_count_ = 0;  // these have the latest ids, and are last in effects_.offers
  size_t last_sent_count_ = 0;
  bool has_rescinded_unsent_ = false;
  std::array<OfferId, 8> prefetched_ids_{};  // a ring buffer
  size_t prefetch_count_ = 0;
};

}  // namespace allot
