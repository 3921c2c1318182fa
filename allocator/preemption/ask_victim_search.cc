#include "allocator/preemption/ask_victim_search.h"

namespace allot {
namespace {

// How far the search continues for a cheaper set after it has found one.
constexpr int kMaxExtraAgents = 32;
constexpr int kMaxExtraTasks = 20'000;
constexpr int kMaxExtraQuotaVictims = 8;

bool IsSameBound(const QuotaBound& left, const QuotaBound& right) {
  return std::tie(left.type, left.role, left.tenant, left.name) ==
         std::tie(right.type, right.role, right.tenant, right.name);
}

// The role of all the evicted tasks of `choice`. Null if there are none, or several roles.
const Role* FindOnlyRole(const VictimChoice& choice) {
  const Role* role = nullptr;
  for (const PreemptionCandidate& candidate : choice.candidates) {
    if (candidate.task == nullptr) continue;
    if (role != nullptr && role != candidate.task->membership->role) return nullptr;
    role = candidate.task->membership->role;
  }
  return role;
}

}  // namespace

std::optional<VictimChoice> AskVictimSearch::Run(const AgentVictimSearch::PartialPlan& plan,
                                                 SearchProgress& progress) {
  context_.victims.SetIgnoresShares(false);
  const std::vector<PreemptionCandidate> quota_victims = FindQuotaVictims(plan.short_names);
  const bool needs_quota = !quota_victims.empty();
  if (!needs_quota &&
      !context_.accounting.quota.FitsQuota(*ask_.membership, ask_.request().vector, {})) {
    return std::nullopt;
  }
  if (needs_quota) progress = {};
  AgentVictimSearch search(context_, ask_, plan, quota_victims);
  const auto evicts_nothing = [&] {
    return search.best() && search.best()->cost.task_count() == 0;
  };
  const std::span<Agent* const> offered = sources_.agents_with_offers;
  for (size_t& i = progress.rejected_offer_agent_count; i < offered.size(); ++i) {
    search.Search(*offered[i], true);
    if (evicts_nothing()) return search.best();
  }

  std::vector<const CandidateSet*> sets = ListAllowedSets(sources_);
  const auto search_sets = [&](SearchProgress& sets_progress) {
    SearchAgentsWithCapacity(search, needs_quota);
    SearchAgentsOfTasks(search, sets, sets_progress);
  };
  if (sets.size() == 1 && !needs_quota && all_sources_.sets.size() == 1) {
    search.RestrictToRole(*sets.front()->role);
    search_sets(progress);
    return search.best();
  }
  search_sets(progress);
  // Shares choose the role. If it loses all the victims, priorities alone choose among its tasks.
  if (const Role* role = search.best() ? FindOnlyRole(*search.best()) : nullptr) {
    std::erase_if(sets, [&](const CandidateSet* set) { return set->role != role; });
    search.RestrictToRole(*role);
    search_sets(progress);
  }
  if (needs_quota) progress = {};
  return search.best();
}

std::vector<const CandidateSet*> AskVictimSearch::ListAllowedSets(
    const CandidateSources& sources) const {
  std::vector<const CandidateSet*> sets = sources.sets;
  std::erase_if(sets, [&](const CandidateSet* set) { return !context_.victims.MayTakeFrom(*set); });
  return sets;
}

// On these agents, the victims that the ask needs may all be elsewhere.
void AskVictimSearch::SearchAgentsWithCapacity(AgentVictimSearch& search, bool needs_quota) {
  if (!needs_quota && !HasTaskDependentRules(context_.state, ask_)) return;
  std::vector<Agent*> agents;
  if (Agent* best = context_.placer.FindBestAgent(ask_)) {
    agents.push_back(best);
  } else {
    const FitQuery query{*ask_.ask_class, ask_.membership->role->path.get()};
    context_.placer.index().VisitCandidates(query, {}, {},
                                            [&](const AgentIndex::Entry& entry, auto&) {
                                              if (Fits(context_.state, query, *entry.agent))
                                                agents.push_back(entry.agent);
                                              return agents.size() == kMaxExtraAgents;
                                            });
  }
  for (Agent* agent : agents) search.Search(*agent);
  int remaining_count = kMaxExtraAgents;
  for (Agent* agent : sources_.agents_with_offers) {
    if (search.best() && remaining_count-- == 0) break;
    search.Search(*agent);
  }
}

void AskVictimSearch::SearchAgentsOfTasks(AgentVictimSearch& search,
                                          std::span<const CandidateSet* const> sets,
                                          SearchProgress& progress) {
  BitSet is_searched;
  int remaining_agent_count = kMaxExtraAgents;
  const std::optional<VictimChoice>& best = search.best();
  for (CandidateQueue queue(context_.victims, sets, progress.rejected_agents); !queue.empty();
       queue.Pop(!best)) {
    if (best && !(queue.ComputeLowerBound() < best->cost)) return;
    const Task& task = queue.GetTask();
    if (is_searched.Has(task.agent->slot) || context_.victims.Contains(task)) continue;
    const IneligibilityReason reason = context_.policy.CheckEligible(task);
    if (reason == IneligibilityReason::kOutsidePolicy && task.gang == nullptr) return;
    if (reason != IneligibilityReason::kNone) continue;
    if (best && remaining_agent_count-- == 0)
      return SearchForFewerTasks(search, sets, progress, is_searched);
    is_searched.Set(task.agent->slot, true);
    search.Search(*task.agent);
  }
}

// A set of fewer tasks than the best has one that covers a larger part of its agent's shortfall.
void AskVictimSearch::SearchForFewerTasks(AgentVictimSearch& search,
                                          std::span<const CandidateSet* const> sets,
                                          SearchProgress& progress, BitSet& is_searched) {
  const std::optional<VictimChoice>& best = search.best();
  if (!best || best->cost.task_count() < 2) return;
  if (best->cost.task_count() > progress.small_task_count) progress.small_tasks.clear();
  const RolePath* role = ask_.membership->role->path.get();
  const auto is_large = [&](const Task& task) {
    const auto max_count = static_cast<Amount>(best->cost.task_count()) - 1;
    bool covers_part = !context_.victims.Contains(task);
    ComputeShortfall(ask_, task.agent->free()).ForEach([&](NameIndex name, Amount missing) {
      covers_part = covers_part && GetAvailableAmount(task.resources, name, role) >=
                                       (missing + max_count - 1) / max_count;
    });
    return covers_part;
  };
  int remaining_agent_count = kMaxExtraAgents;
  CandidateQueue queue(context_.victims, sets, progress.small_tasks);
  for (int i = 0; i < kMaxExtraTasks && !queue.empty() && remaining_agent_count > 0 &&
                  best->cost.task_count() > 1 && queue.ComputeLowerBound() < best->cost;
       ++i) {
    const Task& task = queue.GetTask();
    const bool is_candidate = is_large(task);
    queue.Pop(!is_candidate);
    if (!is_candidate || is_searched.Has(task.agent->slot)) continue;
    is_searched.Set(task.agent->slot, true);
    --remaining_agent_count;
    search.Search(*task.agent);
  }
  progress.small_task_count = best->cost.task_count();
}

std::optional<QuotaBound> AskVictimSearch::FindExceededBound() const {
  std::optional<QuotaBound> exceeded;
  context_.victims.Exclude();
  context_.accounting.quota.ForEachBound(
      *ask_.membership, *context_.state.root().path, {}, [&](const QuotaBound& bound) {
        if (!exceeded && bound.allowed < ask_.request().vector[bound.name]) exceeded = bound;
      });
  return exceeded;
}

// Returns candidates that bring the ask within its quota, if any do, and some alternatives.
std::vector<PreemptionCandidate> AskVictimSearch::FindQuotaVictims(const NameSet& short_names) {
  std::vector<PreemptionCandidate> result;
  std::optional<QuotaBound> exceeded = FindExceededBound();
  if (!exceeded) return result;
  VictimSet& victims = context_.victims;
  const size_t base = victims.size();
  victims.SetShortNames(short_names);
  while (exceeded) {
    const QuotaBound target = *exceeded;
    const auto exceeds_target = [&] { return exceeded && IsSameBound(*exceeded, target); };
    int remaining_alternatives = kMaxExtraQuotaVictims;
    const auto has_enough = [&] { return !exceeds_target() && remaining_alternatives <= 0; };
    const auto consider = [&](const PreemptionCandidate& candidate) {
      const bool is_needed = exceeds_target() && victims.TryPush(candidate);
      if (is_needed) exceeded = FindExceededBound();
      if (is_needed || remaining_alternatives-- > 0) result.push_back(candidate);
    };
    for (const Agent* agent : all_sources_.agents_with_offers) {
      if (has_enough()) break;
      for (OutstandingOffer* offer : agent->offers) {
        if (context_.policy.Covers(*offer->membership) && CountsAgainstBound(*offer, target)) {
          consider({.offer = offer});
        }
      }
    }
    remaining_alternatives = kMaxExtraQuotaVictims;
    std::vector<const CandidateSet*> sets = all_sources_.sets;
    std::erase_if(sets, [&](const CandidateSet* set) {
      return !set->role->Within(*target.role) ||
             (victims.size() == base && !victims.MayTakeFrom(*set));
    });
    CandidateCursors cursors;
    std::vector<PreemptionCandidate> candidates;
    for (CandidateQueue queue(victims, sets, cursors); !queue.empty() && !has_enough();
         queue.Pop(false)) {
      candidates.clear();
      if (CountsAgainstBound(queue.GetTask(), target))
        victims.AppendCandidates(queue.GetTask(), candidates);
      std::ranges::for_each(candidates, consider);
    }
    if (exceeds_target()) break;
  }
  victims.PopTo(base);
  return result;
}

}  // namespace allot
