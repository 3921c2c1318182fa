#include "allocator/holds/hold_planner.h"

namespace allot {

bool HoldPlanner::Candidate::operator>(const Candidate& other) const {
  return std::tie(was_held, shortfall, agent->id) >
         std::tie(other.was_held, other.shortfall, other.agent->id);
}

bool HoldPlanner::MayHold(AskGroup& group) {
  const uint64_t epoch = state_.dirty.capacity_epoch();
  if (!HasAgentsLeft() || group.hold_infeasible_epoch == epoch) return false;
  if (state_.agents.MayFitAnyAgent(group.head().request()) &&
      accounting_.quota.FitsQuota(*group.membership, group.requested, GetHoldQuotaMode(group)) &&
      !GetCandidates(group.head()).empty()) {
    return true;
  }
  group.hold_infeasible_epoch = epoch;
  return false;
}

PlacementPlan HoldPlanner::Plan(AskGroup& group) {
  RemainingCapacity remaining;
  PlacementPlan plan = AssignAll(placers_.gang.GetPlacementUnit(group.head()), remaining);
  if (plan.empty()) {
    group.hold_infeasible_epoch = state_.dirty.capacity_epoch();
  } else if (!IsWithinAgentLimit(remaining)) {
    is_blocked_ = true;
  } else {
    return plan;
  }
  candidates_.clear();  // the attempt removed candidates that other asks can use
  return {};
}

bool HoldPlanner::WouldFitByHolding(const AskGroup& group, const PlacementUnit& unit) {
  if (unit.size() < 2 || !group.demand.Intersects(DemandMask::Hold()) || !HasAgentsLeft() ||
      group.hold_infeasible_epoch == state_.dirty.capacity_epoch()) {
    return false;
  }
  RemainingCapacity remaining;
  const PlacementPlan plan = AssignAll(unit, remaining);
  return !plan.empty() && IsWithinAgentLimit(remaining) &&
         !placers_.gang.AssignAll(unit, {plan.data(), plan.size()}, MayBorrow(group)).empty();
}

bool HoldPlanner::IsWithinAgentLimit(const RemainingCapacity& remaining) const {
  const size_t held_count = state_.agents.held_count();
  return held_count == 0 || held_count + remaining.size() <= GetMaxHeldAgents();
}

PlacementPlan HoldPlanner::AssignAll(const PlacementUnit& unit, RemainingCapacity& remaining) {
  constexpr size_t kMaxDomainsToTry = 16;
  absl::flat_hash_set<const Domain*> skipped_domains;
  for (size_t attempt = 1;; ++attempt) {
    PlacementPlan plan = AssignInOneDomain(unit, remaining, skipped_domains);
    if (!plan.empty() || skipped_domains.size() < attempt || attempt == kMaxDomainsToTry)
      return plan;
    remaining.clear();
    candidates_.clear();
  }
}

PlacementPlan HoldPlanner::AssignInOneDomain(const PlacementUnit& unit,
                                             RemainingCapacity& remaining,
                                             absl::flat_hash_set<const Domain*>& skipped_domains) {
  if (const DomainMap* domains = FindRequiredDomains(*unit.front())) {
    // The first member's agent determines the domain.
    CandidateHeap& heap = GetCandidates(*unit.front());
    while (!heap.empty() && !skipped_domains.insert(domains->Find(heap.top().agent->slot)).second)
      heap.pop();
  }
  PlacementPlan plan;
  Transaction transaction(accounting_.usage);
  for (Task* ask : unit) {
    std::optional<Assignment> assignment = Assign(*ask, remaining);
    if (!assignment) return {};
    transaction.Assume(plan.emplace_back(*std::move(assignment)));
  }
  return plan;
}

HoldPlanner::CandidateHeap& HoldPlanner::GetCandidates(const Task& ask) {
  const Role& role = *ask.membership->role;
  const HoldBackoff* backoff = ask.group->backoff.get();
  const void* scope = backoff;
  if (scope == nullptr && HasReservations(role)) scope = &role;
  if (HasDomainRules(state_, ask)) scope = ask.group;
  const auto [entry, is_new] = candidates_.try_emplace({ask.ask_class->serial(), scope});
  if (!is_new) return entry->second;
  std::vector<Candidate> candidates;
  state_.agents.ForEach([&](Agent& agent) {
    if (agent.nominated_allocations.empty() &&
        Fits(state_, FitQuery::ForAsk(ask, CapacityView::kTotal), agent)) {
      candidates.push_back({backoff != nullptr && backoff->agent_ids.contains(agent.id),
                            ComputeShortfallShare(state_, ask, agent.free()), &agent});
    }
  });
  return entry->second = CandidateHeap({}, std::move(candidates));
}

std::optional<Assignment> HoldPlanner::Assign(Task& ask, RemainingCapacity& remaining) {
  CandidateHeap& heap = GetCandidates(ask);
  while (!heap.empty()) {
    Candidate best = heap.top();
    Agent& agent = *best.agent;
    if (const double shortfall = ComputeShortfallShare(state_, ask, agent.free());
        shortfall > best.shortfall) {
      heap.pop();
      best.shortfall = shortfall;
      heap.push(best);
      continue;
    }
    const auto planned = remaining.find(&agent);
    const Resources pool = planned != remaining.end() ? planned->second : agent.total();
    Resources selected;
    if (agent.nominated_allocations.empty()) {
      selected = accounting_.enforcer.SelectWithinQuota(
          *ask.membership, agent, pool, ask.request().vector,
          {.is_borrowing = IsPreemptibleAsk(&ask), .on_empty_cluster = true});
    }
    Assignment assignment{{ask.membership, &agent, std::move(selected), true}, &ask};
    if (assignment.resources.empty() || !ApplyRules(assignment)) {
      heap.pop();
      continue;
    }
    remaining[&agent] = pool - assignment.resources;
    return assignment;
  }
  return std::nullopt;
}

bool HoldPlanner::ApplyRules(Assignment& assignment) const {
  Task& ask = *assignment.ask;
  Agent& agent = *assignment.agent;
  if (!HasDomainRules(state_, ask) && ask.ask_class->ports.empty() && agent.devices().empty())
    return true;
  Transaction transaction(accounting_.usage);
  transaction.ExcludeOffers(agent);
  for (Task* task : agent.tasks) transaction.Exclude(*task);
  const std::optional<Assignment> on_empty_agent =
      placers_.single.AssignToAgent(ask, agent, {.is_unbounded = true});
  if (!on_empty_agent) return false;
  assignment.resources +=
      on_empty_agent->resources - on_empty_agent->resources.Without(Kind::kDiscrete);
  assignment.devices = on_empty_agent->devices;
  return true;
}

}  // namespace allot
