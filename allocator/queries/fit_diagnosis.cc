#include "allocator/queries/fit_diagnosis.h"

#include "allocator/accounting/transaction.h"

namespace allot {

void FitDiagnosis::NearestAgent::Update(const Agent& candidate, double candidate_shortfall) {
  if (agent == nullptr ||
      std::tie(candidate_shortfall, candidate.id) < std::tie(shortfall, agent->id)) {
    agent = &candidate;
    shortfall = candidate_shortfall;
  }
}

FitDiagnosis::FitDiagnosis(const ClusterState& state, UsageTracker& usage, const Task& ask)
    : state_(state), usage_(usage), ask_(ask) {
  state.agents.ForEach([&](const Agent& agent) { CountAgent(agent); });
}

void FitDiagnosis::CountAgent(const Agent& agent) {
  using enum CapacityView;
  const auto fits = [&](CapacityView view) {
    return Fits(state_, FitQuery::ForAsk(ask_, view), agent);
  };
  const Fit fit = CheckFit(state_, FitQuery::ForAsk(ask_), agent);
  if (fit == Fit::kUnusable && fits(kTotalIfUsable)) unusable_agent_ids_.push_back(agent.id);
  // A rule that would also reject the empty agent is the cause, whatever is free there now.
  const Fit empty_fit = CheckFit(state_, FitQuery::ForAsk(ask_, kTotal), agent);
  Fit cause = empty_fit != Fit::kFits ? empty_fit : fit;
  if (cause == Fit::kHeld)
    cause = CheckFit(state_, FitQuery::ForAsk(ask_, kFreeIgnoringNominations), agent);
  if (!rejections_.Count(cause)) return;
  largest_.Update(agent, ComputeShortfallShare(state_, ask_, agent.total()));
  const bool fits_if_empty = empty_fit == Fit::kFits;
  if (fits_if_empty) nearest_.Update(agent, ComputeShortfallShare(state_, ask_, agent.free()));
  const FitQuery in_any_role{*ask_.ask_class, nullptr, fits_if_empty ? kFree : kTotal};
  if (fit == Fit::kFits) {
    fits_now_ = true;
  } else if (std::max(fit, empty_fit) >= Fit::kTopology) {
    return;
  } else if (!agent.nominated_allocations.empty() && fits(kFreeIgnoringNominations)) {
    nominated_agents_.push_back(&agent);
  } else if (FitsWithoutOffers(agent)) {
    ++offered_agent_count_;
    offers_.insert(offers_.end(), agent.offers.begin(), agent.offers.end());
  } else if (Fits(state_, in_any_role, agent)) {
    ++reserved_agent_count_;
    CollectForeignReservationRoles(*ask_.membership, agent.total(), reservation_roles_);
  }
}

bool FitDiagnosis::FitsWithoutOffers(const Agent& agent) const {
  if (agent.offers.empty()) return false;
  Transaction transaction(usage_);
  transaction.ExcludeOffers(agent);
  return Fits(state_, FitQuery::ForAsk(ask_), agent);
}

Reason FitDiagnosis::MakeShortfallReason(const char* code, absl::string_view summary,
                                         const Agent& agent, const Resources& pool) const {
  const std::string shortfall =
      FormatQuantities(ToQuantities(ComputeShortfall(ask_, pool), state_.catalog));
  return {code,
          {{"nearest", agent.id}, {"lacks", shortfall}},
          absl::StrCat(summary, ": ", agent.id, " comes nearest, and lacks ", shortfall, ".")};
}

Reason FitDiagnosis::MakeTooBigReason() const {
  Reason reason = MakeShortfallReason("too_big", "No agent is big enough, even when empty",
                                      *largest_.agent, largest_.agent->total());
  for (const NamedAmount& requested : ask_.request().amounts) {
    if (const ResourceName* intended = state_.FindIntendedName(*requested.name)) {
      reason.details.emplace_back("suggest", intended->key());
      absl::StrAppend(&reason.sentence, " No agent has ", requested.name->key(), "; did you mean ",
                      intended->key(), "?");
      break;
    }
  }
  return reason;
}

void FitDiagnosis::AddPermanentReasons(Reasons& reasons) const {
  if (FitsEmptyAgent()) return;
  const bool has_candidates = rejections_.accepted_count() > 0;
  if (!unusable_agent_ids_.empty() && (has_candidates || rejections_.rejected_count() > 0)) {
    const std::string ids = JoinTruncated(unusable_agent_ids_);
    reasons.push_back(
        {"inactive_agents",
         {{"agents", ids}},
         absl::StrCat("It fits only agents that are inactive or not on the whitelist: ", ids,
                      ".")});
  }
  if (reserved_agent_count_ > 0) {
    reasons.push_back(MakeReservedReason(reserved_agent_count_, reservation_roles_));
  }
  if (has_candidates && unusable_agent_ids_.empty() && largest_.shortfall > 0)
    reasons.push_back(MakeTooBigReason());
  rejections_.AddReasons(state_, reasons);
}

void FitDiagnosis::AddTransientReasons(Reasons& reasons) const {
  if (!FitsEmptyAgent() || fits_now_) return;
  if (!nominated_agents_.empty()) {
    reasons.push_back(MakeHeldReason(nominated_agents_.size(), *nominated_agents_.front()));
  }
  if (!offers_.empty()) reasons.push_back(MakeOfferedReason(offered_agent_count_, offers_));
  if (reserved_agent_count_ > 0) {
    reasons.push_back(MakeReservedReason(reserved_agent_count_, reservation_roles_));
  }
  if (nearest_.shortfall > 0 && offers_.empty()) {
    reasons.push_back(MakeShortfallReason("no_room", "No agent has room now", *nearest_.agent,
                                          nearest_.agent->free()));
  }
  rejections_.AddReasons(state_, reasons);
}

}  // namespace allot
