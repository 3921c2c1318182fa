#include "allocator/queries/explainer.h"

#include <absl/strings/str_replace.h>

#include "allocator/cycle/gang_repair.h"
#include "allocator/cycle/grant_loop.h"
#include "allocator/queries/fit_diagnosis.h"
#include "allocator/queries/hold_reasons.h"
#include "allocator/queries/offer_diagnosis.h"
#include "allocator/queries/preemption_diagnosis.h"
#include "base/status.h"

namespace allot {
namespace {

Reason MakeTopologyReason(const Task& ask, const TopologyPlacer::DomainCapacity& largest,
                          size_t member_count) {
  const std::string& level = FindRequiredDomains(ask)->GetLastKey();
  // A detail has no whitespace, and an attribute value may.
  const std::string domain =
      absl::StrReplaceAll(largest.domain->name, {{" ", "_"}, {"\t", "_"}, {"\n", "_"}});
  return {
      "topology",
      {{"level", level},
       {"domain", domain},
       {"holds", absl::StrCat(largest.capacity)},
       {"members", absl::StrCat(member_count)}},
      absl::StrCat("No ", level, " holds all ", member_count, " members of its gang: the best, ",
                   domain, ", holds ", largest.capacity, ".")};
}

}  // namespace

absl::StatusOr<Reasons> Explainer::Explain(absl::string_view framework_id,
                                           absl::string_view task_id) {
  // Under the random sorter a refresh would consume draws, and so change later cycles.
  if (!state_.sorter.is_random()) state_.sorter.Refresh(state_.root());
  stores_.pending.UnblockIfTotalsChanged();
  if (task_id.empty()) {
    ALLOT_ASSIGN_OR_RETURN(framework, state_.FindFramework(framework_id));
    return framework->is_active() ? ExplainOffers(*framework)
                                  : Reasons{MakeInactiveReason(*framework)};
  }
  ALLOT_ASSIGN_OR_RETURN(task, state_.FindTask(framework_id, task_id));
  if (!task->is_waiting()) {
    const std::string& agent = task->agent->id;
    return Reasons{{"running", {{"agent", agent}}, absl::StrCat("It is running on ", agent, ".")}};
  }
  const Framework& framework = *task->membership->framework;
  return framework.is_active() ? ExplainAsk(*task) : Reasons{MakeInactiveReason(framework)};
}

Reasons Explainer::ExplainOffers(Framework& framework) {
  if (framework.subscription_count == 0) {
    return {{"no_roles", {}, "It is not subscribed to any role."}};
  }
  Reasons all_reasons;
  for (RoleMembership* membership : ListSubscribedMemberships(framework)) {
    const std::string& role = membership->role->path->key();
    const Reasons reasons =
        membership->is_suppressed()
            ? Reasons{{"suppressed", {}, "It has suppressed offers; a revive resumes them."}}
            : OfferDiagnosis(state_, accounting_, stores_.reservations, *membership).Run();
    for (Reason reason : reasons) {
      reason.details.emplace_back("in", role);
      if (framework.subscription_count > 1) {
        reason.sentence = absl::StrCat("In ", role, ": ", reason.sentence);
      }
      all_reasons.push_back(std::move(reason));
    }
  }
  return all_reasons;
}

Reasons Explainer::ExplainIncompleteGang(const Task& ask) {
  const Gang& gang = *ask.gang;
  const size_t member_count = gang.live_count + gang.asks.size();
  const bool has_enough = member_count >= gang.min_members;
  Reasons reasons = {{"min_members",
                      {{"gang", gang.id},
                       {"members", absl::StrCat(member_count)},
                       {"min_members", absl::StrCat(gang.min_members)}},
                      has_enough
                          ? absl::StrCat("It starts only with or after ", gang.min_members,
                                         " members of its gang.")
                          : absl::StrCat("Its gang has ", member_count, " of the ",
                                         gang.min_members, " members that it needs to start.")}};
  if (has_enough) std::ranges::move(ExplainAsk(gang.waiting->head()), std::back_inserter(reasons));
  return reasons;
}

Reasons Explainer::ExplainAsk(Task& ask) {
  AskGroup& group = *ask.group;
  PreemptionDiagnosis preemption(state_, accounting_, stores_, placers_);
  if (!IsComplete(group)) return ExplainIncompleteGang(ask);
  if (NomineePlacer(state_, accounting_, stores_, placers_).IsReady(group))
    return {MakeClearReason()};
  const PlacementUnit unit = placers_.gang.GetPlacementUnit(ask);
  const BackfillReservation* reservation = stores_.reservations.get();
  const bool is_reserved = reservation != nullptr && reservation->group == &group;
  if ((is_reserved && !holds_.backfiller.PlanReserved().empty()) ||
      !PlanOnOwnHolds(accounting_.usage, stores_.nominations, placers_.gang, group).empty()) {
    return {MakeClearReason()};
  }
  if (!placers_.gang.Plan(unit).empty()) {
    if (RepairsGang(state_, group) && !holds_.backfiller.Plan(unit, false).assignments.empty()) {
      return {MakeClearReason()};
    }
    const bool serves_guarantee = CountsInPass(state_, accounting_.usage, group, Pass::kGuarantees);
    return {holds_.backfiller.Plan(unit, serves_guarantee).assignments.empty()
                ? MakeBackfillReason(*reservation, state_.now, true)
                : ExplainSchedulableAsk(ask)};
  }
  if (group.HasNomination(Nomination::Type::kPreemption))
    return {preemption.ExplainNominated(ask, unit)};
  if (HoldScheduler(state_, accounting_, stores_, placers_, holds_)
          .WouldFitByHolding(group, unit)) {
    return {ExplainSchedulableAsk(ask)};
  }

  auto [reasons, is_permanent] = ExplainUnschedulableAsk(ask, unit);
  if (!is_permanent) {
    const PreemptionDiagnosis::Result result = preemption.Explain(ask, unit);
    if (result.is_clear) return result.reasons;
    reasons.insert(reasons.end(), result.reasons.begin(), result.reasons.end());
  }
  if (group.nomination) reasons.push_back(MakeHoldingReason(group));
  if (is_reserved && (group.is_atomic || &group.head() == &ask)) {
    reasons.push_back(MakeStartTimeReason(*reservation, state_.now));
  }
  return reasons;
}

bool Explainer::IsPlaceableInPass(AskGroup& group, Pass pass) {
  return CountsInPass(state_, accounting_.usage, group, pass) &&
         !holds_.backfiller
              .Plan(placers_.gang.GetPlacementUnit(group.head()), pass == Pass::kGuarantees)
              .assignments.empty();
}

bool Explainer::WouldGetOffer(RoleMembership& membership, Pass pass) const {
  const OfferRule rule(state_, accounting_, stores_.reservations);
  bool has_offer = false;
  const auto evaluate = [&](uint32_t slot) {
    has_offer =
        has_offer || rule.EvaluateOffer(membership, *state_.agents.At(slot), pass).is_offer();
  };
  state_.dirty.dirty_agents().ForEach(evaluate);
  if (state_.frameworks.full_scan_memberships().Has(membership)) {
    state_.dirty.clean_agents().ForEach(evaluate);
  }
  return has_offer;
}

const RoleMembership* Explainer::FindServedFirst(Task& ask, Pass pass) {
  const auto find_next_group = [&](const OrderNode& subtree) {
    return FindInOrder<AskGroup>(subtree, DemandMask::AnyAskClass(),
                                 [&](AskGroup& group) { return IsPlaceableInPass(group, pass); });
  };
  HdrfRanker hdrf(state_.sorter, state_.root(), find_next_group);
  if (state_.options.role_sorter == Sorter::kHdrf && !state_.sorter.is_random()) hdrf.RankAll();
  const AskGroup* first = find_next_group(state_.root());
  if (first != nullptr && (first != ask.group || !(first->is_atomic || &first->head() == &ask))) {
    return first->membership;
  }
  const RoleMembership* offered = nullptr;
  VisitInOrder<RoleMembership>(
      state_.root(), DemandMask::AnySelector(), [&](RoleMembership& other) {
        if (first != nullptr &&
            (&other == ask.membership || PrecedesInOrder(*ask.membership, other))) {
          return true;
        }
        if (WouldGetOffer(other, pass)) offered = &other;
        return offered != nullptr;
      });
  return offered;
}

Reason Explainer::ExplainSchedulableAsk(Task& ask) {
  const RoleMembership* ahead = nullptr;
  if (!state_.root().current_usage.strict.of_children.IsZero()) {
    ahead = FindServedFirst(ask, Pass::kGuarantees);
  }
  if (ahead == nullptr && !CountsInPass(state_, accounting_.usage, *ask.group, Pass::kGuarantees)) {
    ahead = FindServedFirst(ask, Pass::kFairShare);
  }
  return ahead != nullptr ? MakeFairOrderReason(*ahead) : MakeClearReason();
}

void Explainer::AddQuotaReasons(const AskGroup& group, const ResourceVector& requested,
                                Diagnosis& diagnosis) const {
  const RoleMembership& membership = *group.membership;
  const QuotaMode mode{.is_borrowing = MayBorrow(group)};
  absl::flat_hash_set<std::tuple<QuotaBound::Type, const Role*, const Tenant*, NameIndex>> reported;
  for (const Role* owner = membership.role; owner != nullptr; owner = owner->parent()) {
    if (owner->parent() != nullptr && owner->reservation_count == 0) continue;
    accounting_.quota.ForEachBound(membership, *owner->path, mode, [&](const QuotaBound& bound) {
      const Amount amount = requested[bound.name];
      if (bound.allowed < amount &&
          reported.emplace(bound.type, bound.role, bound.tenant, bound.name).second) {
        diagnosis.reasons.push_back(MakeQuotaReason(state_, membership, bound, mode, amount));
        diagnosis.is_permanent |= bound.type != QuotaBound::Type::kHeadroom &&
                                  amount > bound.limit && !HasReservations(*membership.role);
      }
    });
  }
}

Explainer::Diagnosis Explainer::ExplainUnschedulableAsk(Task& ask, const PlacementUnit& unit) {
  const RoleMembership& membership = *ask.membership;
  const bool may_borrow = MayBorrow(*ask.group);
  Transaction transaction(accounting_.usage);
  transaction.ExcludeNomination(*ask.group);
  const auto fits_alone = [&](Task* member) {
    return !placers_.gang.AssignAll({member}, {}, may_borrow).empty();
  };
  Diagnosis diagnosis;
  Reasons& reasons = diagnosis.reasons;
  Task* blocked = &ask;
  if (fits_alone(&ask)) {
    const auto* other = std::ranges::find_if_not(unit, fits_alone);
    Reason& gang = reasons.emplace_back(
        Reason{"gang", {{"gang", ask.gang->id}, {"members", absl::StrCat(unit.size())}}});
    if (other == unit.end()) {
      gang.sentence =
          absl::StrCat("Each of the gang's ", unit.size(), " members fits, but not all at once.");
      if (FindRequiredDomains(ask) != nullptr) {
        const auto largest =
            placers_.gang.topology().FindLargestDomain({unit.data(), unit.size()}, may_borrow);
        if (largest.domain != nullptr)
          reasons.insert(reasons.begin(), MakeTopologyReason(ask, largest, unit.size()));
      }
      AddQuotaReasons(*ask.group, ask.group->requested, diagnosis);
      return diagnosis;
    }
    blocked = *other;
    gang.details.emplace_back("member", blocked->id);
    gang.sentence = absl::StrCat("It fits, but ", blocked->id, " of its gang does not.");
  }
  const FitDiagnosis fit(state_, accounting_.usage, *blocked);
  diagnosis.is_permanent = !fit.FitsEmptyAgent();
  fit.AddPermanentReasons(reasons);
  const ResourceVector& requested = blocked->request().vector;
  const Agent* fitting = placers_.single.FindBestAgent(*blocked);
  if (fitting != nullptr ||
      !accounting_.quota.FitsQuota(membership, requested, {.is_borrowing = may_borrow})) {
    AddQuotaReasons(*ask.group, requested, diagnosis);
  }
  fit.AddTransientReasons(reasons);
  if (reasons.empty() && fitting != nullptr) {
    const std::string& role = membership.role->path->key();
    reasons.push_back({"limit",
                       {{"role", role}, {"agent", fitting->id}},
                       absl::StrCat(fitting->id, " has room, but the quota of ", role,
                                    " does not allow the reserved and unreserved resources that it "
                                    "would use there.")});
  }
  return diagnosis;
}

}  // namespace allot
