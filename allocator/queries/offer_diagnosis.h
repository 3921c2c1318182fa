// Why a role membership gets no offer: the offer rule on every agent, counted by outcome.
#pragma once

#include <absl/container/btree_map.h>

#include "allocator/offers/offer_rule.h"
#include "allocator/queries/reasons.h"

namespace allot {

class OfferDiagnosis {
 public:
  OfferDiagnosis(const ClusterState& state, const Accounting& accounting,
                 const ReservationStore& reservations, RoleMembership& membership)
      : state_(state),
        quota_(accounting.quota),
        reservations_(reservations),
        rule_(state, accounting, reservations),
        membership_(membership) {}

  Reasons Run();

 private:
  void CountAgent(Agent& agent);
  void CountOfferable(Agent& agent);
  void CountClamped(const Agent& agent);
  // For an agent on which the membership sees nothing or, if `sees_any`, less than its minimum.
  void CountInsufficient(const Agent& agent, bool sees_any);
  // The cause that rejects the most agents comes first.
  Reasons ListReasons() const;

  const ClusterState& state_;
  const QuotaChecker& quota_;
  const ReservationStore& reservations_;
  const OfferRule rule_;
  RoleMembership& membership_;
  RejectionCounts rejections_;
  bool is_clear_ = false;
  int offerable_count_ = 0;
  const RoleMembership* ahead_ = nullptr;
  size_t clamped_count_ = 0;
  std::vector<QuotaBound> bounds_;
  size_t filtered_count_ = 0;
  Time first_filter_deadline_ = kNever;
  absl::btree_map<std::string, size_t> counts_by_missing_capability_;
  size_t reserved_count_ = 0;
  absl::flat_hash_set<std::string> reservation_roles_;
  std::vector<const Agent*> held_agents_;
  size_t backfill_count_ = 0;
  size_t below_minimum_count_ = 0;
  size_t full_count_ = 0;
  size_t offered_count_ = 0;
  std::vector<const OutstandingOffer*> other_offers_;
};

}  // namespace allot
