#include "allocator/offers/offer_rule.h"

#include "allocator/placement/fit.h"
#include "allocator/store/filter_store.h"

namespace allot {
namespace {

Resources FilterVisible(const RoleMembership& membership, const Resources& free,
                        const Resources& withheld) {
  if (!free.Has(Kind::kReserved | Kind::kRevocable)) return free;
  const unsigned hidden = GetHiddenTraits(membership.framework->can);
  const RolePath& role = *membership.role->path;
  return free.Where([&](const Resource& resource) {
    const Kind& kind = *resource.kind;
    return !kind.Has(hidden) && role.Within(*kind.owner) &&
           !(kind.Has(Kind::kShared) && withheld.Find(kind) != nullptr);
  });
}

bool ServesGuarantee(const Resources& resources, const ResourceVector& entitlement) {
  return std::ranges::any_of(resources, [&](const Resource& resource) {
    const Kind& kind = *resource.kind;
    return !kind.Has(kExemptFromQuota | Kind::kReserved) && entitlement[kind.name_index] > 0;
  });
}

// The first amount of each minimum whose amounts are all attainable. None if any offer is enough.
template <class Predicate>
std::optional<ResourceVector> CollectThresholds(const RoleMembership& membership,
                                                Predicate is_attainable) {
  const auto& minimums = membership.selector()->offer_requirements.minimums;
  if (minimums.empty()) return std::nullopt;
  ResourceVector thresholds;
  for (const SparseResourceVector& minimum : minimums) {
    if (minimum.empty()) return std::nullopt;
    if (std::ranges::all_of(minimum, is_attainable)) {
      thresholds.UpdateMinimum(minimum[0].index(), minimum[0].amount);
    }
  }
  return thresholds;
}

std::optional<ResourceVector> KeepIfUnreached(std::optional<ResourceVector> thresholds,
                                              const Agent& agent) {
  if (thresholds && ReachesAnyThreshold(agent.free(), *thresholds)) thresholds.reset();
  return thresholds;
}

}  // namespace

unsigned GetHiddenTraits(const Capabilities& capabilities) {
  return (capabilities.revocable ? 0 : Kind::kRevocable) |
         (capabilities.shared ? 0 : Kind::kShared) | (capabilities.refined ? 0 : Kind::kRefined);
}

OfferEvaluation OfferRule::EvaluateOffer(RoleMembership& membership, Agent& agent, Pass pass,
                                         const Resources& withheld) const {
  using enum OfferEvaluation::Outcome;
  const AgentSelector& selector = *membership.selector();
  const OfferRequirements& requirements = selector.offer_requirements;
  if (agent.is_held()) return {kHeld};
  if (!state_.selectors.Matches(selector, agent.properties())) return {kSelectorMismatch};
  if (agent.has_gpus() && !requirements.accepts_gpu_agents) {
    return {.outcome = kNeedsGpus, .applies_to_selector = true};
  }
  const Resources visible = FilterVisible(membership, agent.free(), withheld);
  if (visible.empty()) return {kNothingUsable};
  // Clamping yields a subset of `visible`, so these two rejections do not depend on quota.
  if (FilterStore::Find(membership, agent, visible) != nullptr) {
    return {.outcome = kFiltered, .resources = visible};
  }
  if (!requirements.MeetsMinimum(visible)) {
    return {.outcome = kBelowMinimum,
            .applies_to_selector =
                visible.size() == agent.free().size() || !requirements.MeetsMinimum(agent.free()),
            .resources = visible};
  }

  OfferEvaluation evaluation{.resources = enforcer_.ClampToQuota(membership, agent, visible)};
  const Resources& clamped = evaluation.resources;
  evaluation.is_clamped = clamped != visible;
  if (clamped.empty()) {
    evaluation.outcome = kNoQuota;
  } else if (pass == Pass::kGuarantees &&
             !ServesGuarantee(clamped, ComputeEntitlement(*membership.role, state_.root()))) {
    evaluation.outcome = kNotEntitled;
  } else if (evaluation.is_clamped && !requirements.MeetsMinimum(clamped)) {
    evaluation.outcome = kBelowMinimum;
  } else if (evaluation.is_clamped && FilterStore::Find(membership, agent, clamped) != nullptr) {
    evaluation.outcome = kFiltered;
  } else if (reservations_.has_overdue() &&
             reservations_.WouldDelay({&membership, &agent, clamped}, pass == Pass::kFairShare)) {
    evaluation.outcome = kDelaysReservation;
  } else {
    evaluation.raises_quota_bounds = MayRaiseQuotaBounds(*membership.role, clamped);
  }
  return evaluation;
}

std::optional<ResourceVector> OfferRule::ComputeMinimumThresholds(const RoleMembership& membership,
                                                                  const Agent& agent) {
  return KeepIfUnreached(CollectThresholds(membership, [](const NamedAmount&) { return true; }),
                         agent);
}

std::optional<ResourceVector> OfferRule::ComputeQuotaThresholds(const RoleMembership& membership,
                                                                const Agent& agent,
                                                                Pass pass) const {
  const RemainingQuota remaining = quota_.GetMaxAllocatable(membership, {});
  const Capabilities& can = membership.framework->can;
  const bool may_have_volumes = HasReservations(*membership.role);
  std::optional<ResourceVector> for_minimum =
      CollectThresholds(membership, [&](const NamedAmount& required) {
        const ResourceName& name = *required.name;
        const bool may_be_exempt = name.discrete_kinds > 0 ||
                                   (name.quota_exempt_kinds > 0 && (can.revocable || can.shared)) ||
                                   (may_have_volumes && name.key() == "disk");
        return may_be_exempt || remaining[name.index()] >= required.amount;
      });
  if (pass == Pass::kGuarantees && !(for_minimum && for_minimum->IsZero())) {
    ResourceVector for_guarantee;
    ComputeEntitlement(*membership.role, state_.root())
        .ForEach([&](NameIndex name, Amount /*amount*/) { for_guarantee.At(name) = 1; });
    if (!ReachesAnyThreshold(agent.free(), for_guarantee)) return for_guarantee;
  }
  return KeepIfUnreached(std::move(for_minimum), agent);
}

}  // namespace allot
