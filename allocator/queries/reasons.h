// The reasons that explanations of asks and of offers share. docs/explain.md lists them all.
#pragma once

#include <absl/strings/str_cat.h>
#include <allot/reports.h>

#include "allocator/accounting/quota_checker.h"
#include "allocator/placement/fit.h"

namespace allot {

using Reasons = std::vector<Reason>;

// "1 agent", "2 agents".
std::string Pluralize(size_t count, absl::string_view noun);
// The first ten distinct names, sorted and joined with commas.
std::string JoinTruncated(std::vector<std::string> names);
std::string FormatSeconds(Time time);

Reason MakeInactiveReason(const Framework& framework);
Reason MakeClearReason();
// `requested` is the amount of the bound's name that an ask requests, or 0 for an offer.
Reason MakeQuotaReason(const ClusterState& state, const RoleMembership& membership,
                       const QuotaBound& bound, QuotaMode mode, Amount requested = 0);
Reason MakeReservedReason(size_t agent_count, const absl::flat_hash_set<std::string>& roles);
Reason MakeHeldReason(size_t agent_count, const Agent& example);
// `offers` are outstanding on `agent_count` agents, which would otherwise have enough capacity.
Reason MakeOfferedReason(size_t agent_count, std::span<const OutstandingOffer* const> offers);
Reason MakeFairOrderReason(const RoleMembership& ahead);

// Counts agents by the static rule that rejects them.
class RejectionCounts {
 public:
  // Counts an agent for which CheckFit() or CheckStatic() returned `fit`. Returns false if a static
  // rule rejected it.
  bool Count(Fit fit);
  void AddReasons(const ClusterState& state, Reasons& reasons) const;

  size_t rejected_count() const {
    return GetCount(Fit::kRegion) + GetCount(Fit::kConstraints) + GetCount(Fit::kTaints) +
           GetCount(Fit::kMaintenance);
  }
  size_t accepted_count() const { return usable_count_ - rejected_count(); }

 private:
  size_t GetCount(Fit fit) const { return counts_[static_cast<size_t>(fit)]; }

  size_t usable_count_ = 0;
  std::array<size_t, static_cast<size_t>(Fit::kSpread) + 1> counts_{};
};

// Adds the roles of the reservations in `resources` that `membership` may not use.
void CollectForeignReservationRoles(const RoleMembership& membership, const Resources& resources,
                                    absl::flat_hash_set<std::string>& roles);

}  // namespace allot
