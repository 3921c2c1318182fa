#include "allocator/preemption/victim_search.h"

#include "allocator/placement/domain_rules.h"
#include "allocator/preemption/own_nominations.h"

namespace allot {
namespace {

// The number of topology domains whose plans are compared.
constexpr int kMaxComparedDomains = 16;

// The domains in which the gang of `ask` could run, those with the most free capacity first.
std::vector<const Domain*> ListCandidateDomains(const ClusterState& state, const Task& ask) {
  const InternTable<Domain>& table = FindRequiredDomains(ask)->domains();
  std::vector<std::pair<double, const Domain*>> entries;
  for (uint32_t index = 0; index < table.index_end(); ++index) {
    const Domain* domain = table.At(index);
    if (domain == nullptr) continue;
    ResourceVector total;
    ResourceVector shortfall = ask.group->requested;
    for (const Agent* agent : domain->agents) {
      total.Add(SumScalars(agent->total()));
      shortfall.Add(SumScalars(agent->free()), -1);
    }
    if (CoversShortfall(total, ask.group->requested)) {
      entries.emplace_back(ComputeClusterShare(state, shortfall), domain);
    }
  }
  std::ranges::sort(entries, {},
                    [](const auto& entry) { return std::tie(entry.first, entry.second->name); });
  std::vector<const Domain*> domains;
  domains.reserve(entries.size());
  for (const auto& entry : entries) domains.push_back(entry.second);
  return domains;
}

}  // namespace

PreemptionPlan VictimSearch::FindPlan(const PlacementUnit& unit, const SearchScope& scope,
                                      PreemptionFailure& failure) {
  failure.is_infeasible =
      !std::ranges::all_of(unit, [&](const Task* ask) { return FitsEmptyAgent(*ask); });
  if (failure.is_infeasible) return {};
  const AskGroup& group = *unit.front()->group;
  Transaction transaction(accounting_.usage);
  if (group.HasNomination(Nomination::Type::kPreemption)) transaction.ExcludeNomination(group);
  PreemptionPlan plan = TryPolicies(unit, scope, failure);
  if (!plan.assignments.empty()) return plan;

  const std::vector<AskGroup*> outranked = ListOutrankedNominations(state_, group);
  if (outranked.empty()) return plan;
  const std::vector<AskGroup*> displaced =
      FindDisplacedNominations(accounting_.usage, outranked, [&] {
        progress_.clear();
        PreemptionPlan attempt = TryPolicies(unit, {.policy_bits = scope.policy_bits}, failure);
        if (attempt.assignments.empty()) return false;
        plan = std::move(attempt);
        return true;
      });
  plan.displaced = displaced;
  return plan;
}

bool VictimSearch::FitsEmptyAgent(const Task& ask) {
  const Role& role = *ask.membership->role;
  const auto [entry, is_new] = fits_empty_agent_.try_emplace(
      {ask.ask_class->serial(), HasReservations(role) ? role.path->serial() : 0});
  for (uint32_t slot = 0; is_new && !entry->second && slot < state_.agents.slot_count(); ++slot) {
    const Agent* agent = state_.agents.At(slot);
    entry->second = agent != nullptr &&
                    Fits(state_, {*ask.ask_class, role.path.get(), CapacityView::kTotal}, *agent);
  }
  return entry->second;
}

PreemptionPlan VictimSearch::TryPolicies(const PlacementUnit& unit, const SearchScope& scope,
                                         PreemptionFailure& failure) {
  for (const PreemptionPolicy type : kPreemptionPolicies) {
    if ((scope.policy_bits & GetPolicyBit(type)) == 0) continue;
    const VictimPolicy policy = CreatePolicy(type, *unit.front()->group);
    failure.is_limited_by_policy |= !policy.Applies();
    if (!policy.Applies()) continue;
    PreemptionPlan plan = TryPolicy(policy, unit, scope, failure);
    if (!plan.assignments.empty()) return plan;
  }
  return {};
}

PreemptionPlan VictimSearch::TryPolicy(const VictimPolicy& policy, const PlacementUnit& unit,
                                       const SearchScope& scope, PreemptionFailure& failure) {
  const Task& ask = *unit.front();
  const CandidateSources all_sources = ListSources(policy, *ask.membership);
  const auto search = [&](const CandidateSources& sources, SearchProgress* shared_progress) {
    SearchProgress own_progress;
    VictimSet victims(state_, projection_, policy);
    const VictimSearchContext context{state_,      accounting_, placers_.single,
                                      projection_, policy,      victims};
    UnitVictimSearch unit_search(context, placers_.gang, unit, sources, all_sources);
    PreemptionPlan plan =
        unit_search.Run(shared_progress != nullptr ? *shared_progress : own_progress);
    failure.is_limited_by_policy |= victims.has_rejected();
    failure.missing_count =
        std::min<int64_t>(failure.missing_count, static_cast<int64_t>(unit_search.missing_count()));
    return plan;
  };

  if (const DomainMap* domains = FindRequiredDomains(ask);
      domains != nullptr && unit.size() > 1 && FindGangDomain(*ask.gang) == nullptr) {
    PreemptionPlan best;
    int remaining_count = kMaxComparedDomains;
    for (const Domain* domain : ListCandidateDomains(state_, ask)) {
      const ScopedDomainPin pin(*ask.gang, *domains, *domain);
      RoleSets sets;
      CandidateSources sources{.agents_with_offers = all_sources.agents_with_offers};
      AddAgentSources(policy, {domain->agents.data(), domain->agents.size()}, sets, sources);
      PreemptionPlan plan = search(sources, nullptr);
      if (plan.assignments.empty()) continue;
      if (best.assignments.empty() || plan.cost < best.cost) best = std::move(plan);
      if (--remaining_count == 0) break;
    }
    return best;
  }
  if (scope.is_full) {
    SearchProgress& progress = progress_[{ask.membership, ask.ask_class.get(), ask.rules.get(),
                                          ask.priority, policy.type()}];
    // What a search rejected earlier, and the cursors now skip, may have been rejected by policy.
    failure.is_limited_by_policy |=
        !progress.rejected_agents.empty() || progress.rejected_offer_agent_count > 0;
    return search(all_sources, ask.gang == nullptr ? &progress : nullptr);
  }
  RoleSets sets;
  CandidateSources sources = all_sources;
  std::erase_if(sources.sets, [&](const CandidateSet* set) {
    return !std::ranges::binary_search(scope.branches, GetBranchIndex(*set->role));
  });
  AddAgentSources(policy, scope.agents, sets, sources);
  return search(sources, nullptr);
}

CandidateSources VictimSearch::ListSources(const VictimPolicy& policy,
                                           const RoleMembership& membership) {
  if (!agents_with_offers_) {
    std::vector<Agent*>& agents = agents_with_offers_.emplace();
    if (stores_.offers.size() > 0) {
      state_.agents.ForEach([&](Agent& agent) {
        if (!agent.offers.empty()) agents.push_back(&agent);
      });
    }
    std::ranges::sort(agents, {}, &Agent::id);
  }
  CandidateSources sources{.agents_with_offers = *agents_with_offers_};
  if (policy.type() == PreemptionPolicy::kPriority) {
    if (const CandidateSet* set = stores_.evictions.FindPriorityCandidates(membership))
      sources.sets.push_back(set);
    return sources;
  }
  sources.sets.reserve(stores_.evictions.preemptible_by_role().size());
  for (const auto& [role, set] : stores_.evictions.preemptible_by_role()) {
    if (role != membership.role) sources.sets.push_back(&set);
  }
  return sources;
}

void VictimSearch::AddAgentSources(const VictimPolicy& policy, std::span<Agent* const> agents,
                                   RoleSets& sets, CandidateSources& sources) {
  for (const Agent* agent : agents) {
    for (Task* task : agent->tasks) {
      if (task->is_victim || policy.CheckEligible(*task) != IneligibilityReason::kNone) continue;
      CandidateSet& set = sets[task->membership->role];
      if (set.tasks.empty()) sources.sets.push_back(&set);
      set.Add(*task);
      // A member that is not a loan itself may be in a gang that is one.
      if (task->gang != nullptr && policy.SummarizeGang(*task->gang).is_loan) ++set.loan_count;
    }
  }
}

}  // namespace allot
