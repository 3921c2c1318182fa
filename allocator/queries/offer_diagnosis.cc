#include "allocator/queries/offer_diagnosis.h"

#include "allocator/queries/hold_reasons.h"
#include "allocator/store/filter_store.h"

namespace allot {

Reasons OfferDiagnosis::Run() {
  state_.agents.ForEach([&](Agent& agent) {
    if (!agent.is_usable()) return;
    const Fit fit = CheckStatic(state_, *membership_.selector(), agent);
    if (rejections_.Count(fit) && !is_clear_) CountAgent(agent);
  });
  if (is_clear_) return {MakeClearReason()};
  if (ahead_ != nullptr) return {MakeFairOrderReason(*ahead_)};
  return ListReasons();
}

void OfferDiagnosis::CountAgent(Agent& agent) {
  const OfferEvaluation evaluation = rule_.EvaluateOffer(membership_, agent, Pass::kFairShare);
  if (evaluation.outcome == OfferEvaluation::Outcome::kDelaysReservation) {
    ++backfill_count_;
    return;
  }
  if (evaluation.is_clamped && !evaluation.is_offer()) return CountClamped(agent);
  switch (evaluation.outcome) {
    using enum OfferEvaluation::Outcome;
    case kOffer:
      return CountOfferable(agent);
    case kHeld:
      return held_agents_.push_back(&agent);
    case kNeedsGpus:
      ++counts_by_missing_capability_["gpus"];
      return;
    case kFiltered:
      ++filtered_count_;
      first_filter_deadline_ =
          std::min(first_filter_deadline_,
                   FilterStore::Find(membership_, agent, evaluation.resources)->deadline);
      return;
    default:
      return CountInsufficient(agent, evaluation.outcome == kBelowMinimum);
  }
}

void OfferDiagnosis::CountOfferable(Agent& agent) {
  constexpr int kMaxAgentsToTest = 64;
  if (++offerable_count_ > kMaxAgentsToTest) return;
  const RoleMembership* first = FindInOrder<RoleMembership>(
      state_.root(), DemandMask::AnySelector(), [&](RoleMembership& membership) {
        return rule_.EvaluateOffer(membership, agent, Pass::kFairShare).is_offer();
      });
  is_clear_ = first->framework == membership_.framework;
  if (ahead_ == nullptr) ahead_ = first;
}

void OfferDiagnosis::CountClamped(const Agent& agent) {
  if (clamped_count_++ > 0) return;
  for (const Role* owner = membership_.role; owner != nullptr; owner = owner->parent()) {
    const auto is_owned = [&](const Resource& resource) {
      return resource.kind->owner == owner->path;
    };
    const ResourceVector free = SumScalars(agent.free().Where(is_owned), kExemptFromQuota);
    quota_.ForEachBound(membership_, *owner->path, {}, [&](const QuotaBound& bound) {
      if (bound.allowed < free[bound.name]) bounds_.push_back(bound);
    });
  }
  std::ranges::stable_sort(bounds_, {}, &QuotaBound::allowed);
}

void OfferDiagnosis::CountInsufficient(const Agent& agent, bool sees_any) {
  const RolePath& role = *membership_.role->path;
  const Resources usable = agent.free().Where(
      [&](const Resource& resource) { return role.Within(*resource.kind->owner); });
  const auto is_sufficient = [&](const Resources& resources) {
    return !resources.empty() && membership_.selector()->offer_requirements.MeetsMinimum(resources);
  };
  if (is_sufficient(usable)) {
    const unsigned hidden = GetHiddenTraits(membership_.framework->can);
    if (usable.Has(hidden & Kind::kRevocable)) ++counts_by_missing_capability_["revocable"];
    if (usable.Has(hidden & Kind::kShared)) ++counts_by_missing_capability_["shared"];
    if (usable.Has(hidden & Kind::kRefined)) ++counts_by_missing_capability_["refined"];
  } else if (is_sufficient(agent.free())) {
    ++reserved_count_;
    CollectForeignReservationRoles(membership_, agent.free(), reservation_roles_);
  } else {
    ++(sees_any ? below_minimum_count_ : full_count_);
    const size_t old_size = other_offers_.size();
    for (const OutstandingOffer* offer : agent.offers) {
      if (offer->membership->framework != membership_.framework) other_offers_.push_back(offer);
    }
    if (other_offers_.size() > old_size) ++offered_count_;
  }
}

Reasons OfferDiagnosis::ListReasons() const {
  using absl::StrCat;
  std::vector<std::pair<size_t, Reason>> counted;
  const auto add = [&](size_t agent_count, const char* code, absl::string_view sentence,
                       std::vector<std::pair<std::string, std::string>> details = {}) {
    if (agent_count == 0) return;
    details.emplace_back("agents", StrCat(agent_count));
    counted.push_back({agent_count, {code, std::move(details), std::string(sentence)}});
  };
  // An exhausted quota bound outweighs every other cause.
  for (const QuotaBound& bound : bounds_) {
    counted.emplace_back(SIZE_MAX, MakeQuotaReason(state_, membership_, bound, {}));
  }
  if (filtered_count_ > 0) {
    add(filtered_count_, "filtered",
        StrCat("It has declined what is free on ", Pluralize(filtered_count_, "agent"),
               "; the first filter ends in ", FormatSeconds(first_filter_deadline_ - state_.now),
               " s, or at a revive."),
        {{"until", FormatSeconds(first_filter_deadline_)}});
  }
  for (const auto& [capability, agent_count] : counts_by_missing_capability_) {
    add(agent_count, "capability",
        StrCat("Lacking the capability ", capability, " rules out ",
               Pluralize(agent_count, "agent"), "."),
        {{"needs", capability}});
  }
  if (reserved_count_ > 0) {
    counted.emplace_back(reserved_count_, MakeReservedReason(reserved_count_, reservation_roles_));
  }
  if (!held_agents_.empty()) {
    counted.emplace_back(held_agents_.size(),
                         MakeHeldReason(held_agents_.size(), *held_agents_.front()));
  }
  if (backfill_count_ > 0) {
    counted.emplace_back(backfill_count_,
                         MakeBackfillReason(*reservations_.get(), state_.now, false));
  }
  add(below_minimum_count_, "minimum",
      StrCat("What is free on ", Pluralize(below_minimum_count_, "agent"),
             " is below its minimum."));
  add(full_count_, "no_room",
      StrCat("Nothing is free on ", Pluralize(full_count_, "agent"), "; it has ",
             Pluralize(membership_.offers.size(), "offer"), " outstanding."),
      {{"offers", StrCat(membership_.offers.size())}});
  if (offered_count_ > 0) {
    counted.emplace_back(offered_count_, MakeOfferedReason(offered_count_, other_offers_));
  }
  Reasons static_reasons;
  rejections_.AddReasons(state_, static_reasons);
  for (Reason& reason : static_reasons) {
    counted.emplace_back(rejections_.rejected_count(), std::move(reason));
  }
  std::ranges::stable_sort(counted, std::greater(), &std::pair<size_t, Reason>::first);
  Reasons reasons;
  for (auto& [agent_count, reason] : counted) reasons.push_back(std::move(reason));
  return reasons;
}

}  // namespace allot
