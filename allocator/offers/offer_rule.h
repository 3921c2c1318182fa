// The one rule that decides whether a role membership gets an offer on an agent. Both passes and
// explanations use it.
#pragma once

#include <optional>

#include "allocator/accounting/accounting.h"
#include "allocator/store/reservation_store.h"

namespace allot {

// The two passes of an allocation cycle.
enum class Pass : uint8_t { kGuarantees, kFairShare };

struct OfferEvaluation {
  enum class Outcome : uint8_t {
    kOffer,
    kHeld,
    kSelectorMismatch,
    kNeedsGpus,
    kNothingUsable,
    kNoQuota,
    kNotEntitled,
    kBelowMinimum,
    kFiltered,
    kDelaysReservation,
  };

  bool is_offer() const { return outcome == Outcome::kOffer; }
  // Whether the outcome may change with quota usage.
  bool DependsOnQuota() const {
    return is_clamped || outcome == Outcome::kNotEntitled || outcome == Outcome::kDelaysReservation;
  }

  Outcome outcome = Outcome::kOffer;
  bool is_clamped = false;           // quota reduced the resources
  bool applies_to_selector = false;  // every membership with this selector would be rejected
  bool raises_quota_bounds = false;  // the offer may raise the bounds of other grants
  Resources resources;               // what is, or would have been, offered
};

class OfferRule {
 public:
  OfferRule(const ClusterState& state, const Accounting& accounting,
            const ReservationStore& reservations)
      : state_(state),
        quota_(accounting.quota),
        enforcer_(accounting.enforcer),
        reservations_(reservations) {}

  // `membership` must take offers, and `agent` must be usable. `withheld` are shared volumes to
  // leave out.
  OfferEvaluation EvaluateOffer(RoleMembership& membership, Agent& agent, Pass pass,
                                const Resources& withheld = {}) const;

  // Both generalize a rejection on `agent`. They return thresholds, of which any offer to
  // `membership` reaches at least one and `agent` reaches none. All zero means that no agent can
  // yield an offer. None means that the rejection implies nothing about other agents.
  static std::optional<ResourceVector> ComputeMinimumThresholds(const RoleMembership& membership,
                                                                const Agent& agent);
  std::optional<ResourceVector> ComputeQuotaThresholds(const RoleMembership& membership,
                                                       const Agent& agent, Pass pass) const;

 private:
  const ClusterState& state_;
  const QuotaChecker& quota_;
  const QuotaEnforcer& enforcer_;
  const ReservationStore& reservations_;
};

// The Kind::Trait bits for which `capabilities` lacks the capability.
unsigned GetHiddenTraits(const Capabilities& capabilities);

}  // namespace allot
