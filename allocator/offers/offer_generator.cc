#include "allocator/offers/offer_generator.h"

#include "allocator/offers/resources_interner.h"

namespace allot {
namespace {

bool HasUnreserved(const Resources& resources) {
  if (!resources.Has(Kind::kReserved)) return !resources.empty();
  return std::ranges::any_of(
      resources, [](const Resource& resource) { return !resource.kind->Has(Kind::kReserved); });
}

}  // namespace

OfferEvaluation OfferGenerator::TryOffer(RoleMembership& membership, Agent& agent, Pass pass,
                                         MembershipSkipSet& skipped) {
  OfferEvaluation evaluation =
      agent.free().Has(Kind::kShared)
          ? rule_.EvaluateOffer(membership, agent, pass, cycle_.offered_shared_volumes[&agent])
          : rule_.EvaluateOffer(membership, agent, pass);
  if (evaluation.is_offer()) {
    Grant(membership, agent, evaluation.resources);
  } else {
    CacheRejection(evaluation, membership, agent, pass, skipped);
  }
  return evaluation;
}

void OfferGenerator::CacheRejection(const OfferEvaluation& rejection, RoleMembership& membership,
                                    const Agent& agent, Pass pass, MembershipSkipSet& skipped) {
  std::optional<ResourceVector> thresholds;
  if (rejection.DependsOnQuota()) {
    if (pass == Pass::kFairShare &&
        std::exchange(membership.last_clamped_cycle, cycle_number_) != cycle_number_) {
      cycle_.clamped_memberships.push_back(&membership);
    }
    thresholds = rule_.ComputeQuotaThresholds(membership, agent, pass);
  } else if (rejection.outcome == OfferEvaluation::Outcome::kBelowMinimum &&
             !is_masking_selectors_) {
    thresholds = OfferRule::ComputeMinimumThresholds(membership, agent);
  }
  if (thresholds) skipped.Add(membership, *thresholds);
}

void OfferGenerator::Grant(RoleMembership& membership, Agent& agent, const Resources& resources) {
  membership.framework->Prefetch();
  OutstandingOffer* offer = nullptr;
  if (cycle_.offered_agents.Has(agent.slot) && !cycle_.earlier_offers.empty()) {
    const auto earlier = cycle_.earlier_offers.find({&membership, &agent});
    if (earlier != cycle_.earlier_offers.end()) offer = offers_.Find(earlier->second);
  }
  if (offer != nullptr) {
    offers_.Grow(*offer, resources);
  } else {
    offer = &offers_.Add(membership, agent, resources);
    if (!cycle_.is_last_pass) cycle_.earlier_offers[{&membership, &agent}] = offer->id;
  }
  if (resources.Has(Kind::kShared)) {
    cycle_.offered_shared_volumes[&agent] += resources - resources.Without(Kind::kShared);
  }
  if (reservations_.has_overdue()) reservations_.ConsumeQuota({&membership, &agent, resources});
  cycle_.offered_agents.Set(agent.slot, true);
  state_.sorter.IncrementAllocationCount(membership);
}

void OfferGenerator::GenerateOffers(Pass pass) {
  cycle_.is_last_pass = pass == Pass::kFairShare;
  const DemandMask& demand = state_.root().demand;
  if (!demand.Intersects(DemandMask::AnySelector())) return;
  AgentIterator agents = IterateAgents();
  MembershipSkipSet skipped(state_.frameworks);
  ResourcesInterner interner;
  const BitSet& dirty_agents = state_.dirty.dirty_agents();
  if (cycle_.is_last_pass) offers_.Reserve(dirty_agents.size());
  // Only a grant clears `skipped`, so once all are skipped the remaining agents yield nothing.
  for (size_t position = 0;
       position < agents.size() && demand.Intersects(DemandMask::AnySelector()); ++position) {
    const bool needs_clean_agents =
        demand.Intersects(DemandMask::FullScan() | DemandMask::MinimumFilter());
    if (!needs_clean_agents && !dirty_agents.Has(agents.GetSlot(position))) continue;
    agents.PrefetchAfter(position);
    Agent& agent = agents.GetAgent(position);
    AgentTable::InternFree(agent, interner);
    OfferAgent(agent, pass, skipped);
    if (cycle_.is_last_pass && !cycle_.offered_agents.Has(agent.slot)) {
      state_.dirty.MarkOfferClean(agent);
    }
  }
  is_masking_selectors_ = false;
}

DemandMask OfferGenerator::GetMatchingSelectors(const Agent& agent) const {
  const SelectorTable& selectors = state_.selectors;
  const auto get_mask = [&](bool by_hostname) {
    return DemandMask::ForSelectors(selectors.GetMatches(agent.properties(), by_hostname).words());
  };
  return selectors.has_hostname_selectors() ? get_mask(false) | get_mask(true) : get_mask(false);
}

bool OfferGenerator::HasExclusiveBit(const AgentSelector& selector) const {
  const InternTable<AgentSelector>& selectors = state_.selectors.all();
  for (uint32_t index = selector.index() % DemandMask::kSelectorBits; index < selectors.index_end();
       index += DemandMask::kSelectorBits) {
    if (index != selector.index() && selectors.At(index) != nullptr) return false;
  }
  return true;
}

void OfferGenerator::OfferAgent(Agent& agent, Pass pass, MembershipSkipSet& skipped) {
  if (agent.is_held() || agent.free().empty()) return;
  state_.sorter.Refresh(state_.root());
  is_masking_selectors_ = state_.dirty.dirty_agents().Has(agent.slot);
  DemandMask mask = is_masking_selectors_ ? GetMatchingSelectors(agent) : DemandMask::FullScan();
  const auto reaches_thresholds = [&] {
    return ReachesAnyThreshold(agent.free(), skipped.minimum_thresholds());
  };
  if (reaches_thresholds()) mask |= DemandMask::MinimumFilter();
  const uint64_t traversal = ++traversal_number_;
  // Memberships before this one are not visited again, even if its grant cleared `skipped`.
  const RoleMembership* last_raising_membership = nullptr;
  const auto try_offer = [&](RoleMembership& membership) {
    if (std::exchange(membership.last_visit, traversal) == traversal) return false;
    if (last_raising_membership != nullptr &&
        PrecedesInOrder(membership, *last_raising_membership)) {
      return false;
    }
    const OfferEvaluation evaluation = TryOffer(membership, agent, pass, skipped);
    if (evaluation.raises_quota_bounds) {
      skipped.Clear();
      last_raising_membership = &membership;
    }
    if (HasMinimumFilter(membership) && !reaches_thresholds()) {
      mask.Remove(DemandMask::MinimumFilter());
    }
    if (evaluation.applies_to_selector && HasExclusiveBit(*membership.selector())) {
      mask.Remove(DemandMask::ForSelector(membership.selector()->index()));
    }
    return evaluation.is_offer();
  };

  if (HasUnreserved(agent.free()) &&
      !VisitInOrder<RoleMembership>(state_.root(), mask, [&](RoleMembership& membership) {
        return try_offer(membership) && !HasUnreserved(agent.free());
      })) {
    return;
  }
  // Only reservations are free. They serve no guarantee, and only their roles' subtrees.
  if (pass == Pass::kGuarantees || agent.free().empty()) return;
  for (const Role* owner : ListReservationRoles(agent)) {
    const auto has_free_reservation = [&] {
      return std::ranges::any_of(agent.free(), [&](const Resource& resource) {
        return resource.kind->owner->Within(*owner->path);
      });
    };
    VisitInOrder<RoleMembership>(*owner, mask, [&](RoleMembership& membership) {
      return try_offer(membership) && owner->subtree_membership_count > 1 &&
             !has_free_reservation();
    });
  }
}

std::vector<Role*> OfferGenerator::ListReservationRoles(const Agent& agent) const {
  std::vector<Role*> owners;
  for (const Resource& resource : agent.free()) {
    Role* owner = state_.roles.Find(*resource.kind->owner);
    if (owner != nullptr &&
        std::exchange(owner->last_visit, traversal_number_) != traversal_number_) {
      owners.push_back(owner);
    }
  }
  std::erase_if(owners, [&](const Role* owner) {
    for (const Role* role = owner->parent(); role != nullptr; role = role->parent()) {
      if (role->last_visit == traversal_number_) return true;
    }
    return !owner->demand.Intersects(DemandMask::AnySelector());
  });
  std::ranges::sort(owners, [](const Role* a, const Role* b) { return PrecedesInOrder(*a, *b); });
  return owners;
}

void OfferGenerator::FinishCycle() {
  FrameworkTable& frameworks = state_.frameworks;
  while (!frameworks.full_scan_memberships().empty()) {
    frameworks.SetNeedsFullScan(frameworks.full_scan_memberships().back(), false);
  }
  // Quota usage changes without making an agent dirty.
  for (RoleMembership* membership : cycle_.clamped_memberships) {
    frameworks.SetNeedsFullScan(*membership, true);
  }
  offers_.MarkSent();
  cycle_.earlier_offers.clear();
  cycle_.offered_shared_volumes.clear();
  cycle_.offered_agents.Clear();
  cycle_.clamped_memberships.clear();
  ++cycle_number_;
}

}  // namespace allot
