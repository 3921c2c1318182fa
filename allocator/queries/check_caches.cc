#include "allocator/offers/offer_rule.h"
#include "allocator/placement/agent_score.h"
#include "allocator/queries/audit.h"
#include "base/status.h"

namespace allot {
namespace {

template <class... Parts>
absl::Status MakeStaleCacheError(const Parts&... parts) {
  return MakeError(absl::StatusCode::kInternal, "stale cache: ", parts...);
}

absl::Status CheckSelectorCache(const ClusterState& state, const Agent& agent) {
  for (const AgentSelector* selector : state.selectors.all().All()) {
    if (state.selectors.Matches(*selector, agent.properties()) !=
        state.selectors.Evaluate(*selector, agent.properties())) {
      return MakeStaleCacheError("a selector's match of the agent ", agent.id);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckOfferScan(const ClusterState& state, const OfferRule& rule, Agent& agent) {
  if (state.dirty.dirty_agents().Has(agent.slot) || !agent.is_usable() || agent.free().empty()) {
    return absl::OkStatus();
  }
  if (!state.dirty.clean_agents().Has(agent.slot)) {
    return MakeStaleCacheError("the agent ", agent.id, " is neither dirty nor clean");
  }
  absl::Status status;
  VisitAll<RoleMembership>(state.root(), [&](RoleMembership& membership) {
    if (membership.TakesOffers() && !state.frameworks.full_scan_memberships().Has(membership) &&
        rule.EvaluateOffer(membership, agent, Pass::kFairShare).is_offer()) {
      status = MakeStaleCacheError("the clean agent ", agent.id, " would yield an offer to ",
                                   membership.framework->id);
    }
  });
  return status;
}

const Agent* FindBestAgentByScan(const ClusterState& state, const Task& ask) {
  const auto get_key = [&](const Agent& agent) {
    return std::pair(ComputeAgentScore(state.options.placement, agent, /*filter_bits=*/0),
                     absl::string_view(agent.id));
  };
  const Agent* best = nullptr;
  state.agents.ForEach([&](const Agent& agent) {
    if (Fits(state, FitQuery::ForAsk(ask), agent) &&
        (best == nullptr || get_key(agent) < get_key(*best))) {
      best = &agent;
    }
  });
  return best;
}

absl::Status CheckAgentIndex(const ClusterState& state, Placer& placer, const AskGroup& group) {
  Task& ask = group.head();
  const Agent* expected = FindBestAgentByScan(state, ask);
  const bool fits_any = placer.FitsAnyAgent(ask);
  const Agent* actual = placer.FindBestAgent(ask);
  bool is_valid = actual == expected;
  if (actual != nullptr && expected != nullptr && !is_valid) {
    // Only these can outrank the order of the index.
    const AgentScore score =
        ComputeAgentScore(state.options.placement, *expected, /*filter_bits=*/0);
    is_valid =
        (score.has_devices || expected->has_maintenance() ||
         (ask.rules && ask.rules->HasPreferences()) ||
         ComputeAgentScore(state.options.placement, *actual, /*filter_bits=*/0).has_soft_taint) &&
        Fits(state, FitQuery::ForAsk(ask), *actual);
  }
  if (fits_any != (expected != nullptr) || !is_valid ||
      (expected != nullptr && !placer.FitsInAnyRole(*ask.ask_class))) {
    return MakeStaleCacheError("the agent index disagrees with a linear scan for the ask ", ask.id);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckCaches(const ClusterState& state, const Accounting& accounting,
                         const Stores& stores, Placer& placer) {
  const OfferRule rule(state, accounting, stores.reservations);
  absl::Status status;
  state.agents.ForEach([&](Agent& agent) {
    status.Update(CheckSelectorCache(state, agent));
    status.Update(CheckOfferScan(state, rule, agent));
  });
  VisitAll<AskGroup>(state.root(), [&](const AskGroup& group) {
    status.Update(CheckAgentIndex(state, placer, group));
  });
  return status;
}

}  // namespace allot
