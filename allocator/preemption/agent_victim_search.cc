#include "allocator/preemption/agent_victim_search.h"

#include "allocator/placement/domain_rules.h"

namespace allot {
namespace {

// The number of sets that are tried on one agent, and on all further agents once one has a set.
constexpr int64_t kMaxAgentTrials = 4096;

}  // namespace

void AgentVictimSearch::RestrictToRole(const Role& role) {
  only_role_ = &role;
  context_.victims.SetIgnoresShares(true);
  if (best_) best_->cost.min_share = 0;
}

void AgentVictimSearch::ListCandidates(Agent& agent, bool offers_only) {
  VictimSet& victims = context_.victims;
  candidates_.assign(quota_candidates_.begin(), quota_candidates_.end());
  for (OutstandingOffer* offer : agent.offers) {
    if (context_.policy.Covers(*offer->membership) && !victims.Contains(*offer)) {
      candidates_.push_back({.offer = offer});
    }
  }
  if (!offers_only) {
    for (Task* task : agent.tasks) victims.AppendCandidates(*task, candidates_);
  }
  if (HasTaskDependentRules(context_.state, ask_)) {
    for (Task* task : ListConflictingTasks(context_.state, ask_, agent)) {
      context_.projection.Project(*task->agent);
      victims.AppendCandidates(*task, candidates_);
    }
  }
  std::erase_if(candidates_, [&](const PreemptionCandidate& candidate) {
    if (candidate.task == nullptr) return false;
    const Role& role = *candidate.task->membership->role;
    return offers_only || (only_role_ != nullptr && &role != only_role_) ||
           (best_ && victims.ComputeRoleShare(role) < best_->cost.min_share);
  });
  victims.SortByPreference(candidates_);
}

ResourceVector AgentVictimSearch::ComputeFreed(const PreemptionCandidate& candidate,
                                               const Agent& agent) const {
  ResourceVector freed;
  const auto add = [&](const Allocation& allocation) {
    for (const Resource& resource : allocation.resources) {
      if (IsUsableByAsks(*resource.kind, ask_.membership->role->path.get())) {
        freed.At(resource.kind->name_index) += resource.amount;
      }
    }
  };
  if (!candidate.is_whole_gang) {
    if (candidate.allocation().agent == &agent) add(candidate.allocation());
    return freed;
  }
  for (const Task* task : agent.tasks) {
    if (task->gang == candidate.task->gang && !task->is_victim) add(*task);
  }
  return freed;
}

std::optional<PreemptionCost> AgentVictimSearch::ComputeLowerBound(const Agent& agent,
                                                                   ResourceVector shortfall) const {
  size_t offer_count = 0;
  for (; offer_count < pool_.size() && pool_[offer_count].candidate.offer != nullptr;
       ++offer_count) {
    shortfall.Add(pool_[offer_count].freed, -1);
  }
  const auto tasks = std::span(pool_).subspan(offer_count);
  size_t min_count = 0;
  bool is_sufficient = true;
  absl::InlinedVector<Amount, 16> amounts;
  shortfall.ForEach([&](NameIndex name, Amount missing) {
    amounts.clear();
    for (const SubsetSearch::Item& item : tasks) amounts.push_back(item.freed[name]);
    std::ranges::sort(amounts, std::greater());
    size_t count = 0;
    while (missing > 0 && count < amounts.size()) missing -= amounts[count++];
    is_sufficient = is_sufficient && missing <= 0;
    min_count = std::max(min_count, count);
  });
  if (!is_sufficient) return std::nullopt;
  PreemptionCost bound;
  if (min_count == 0) return bound;
  // No set is cheaper than the first tasks in eviction order, from the role with the largest share.
  absl::InlinedVector<const Task*, 16> ordered;
  for (const SubsetSearch::Item& item : tasks) ordered.push_back(item.candidate.task);
  bound.min_share = context_.victims.ComputeRoleShare(*ordered.front()->membership->role);
  const auto is_whole_gang = [](const auto& item) { return item.candidate.is_whole_gang; };
  if (std::ranges::any_of(tasks, is_whole_gang) && agent.tasks.size() > 1) return bound;
  std::ranges::sort(ordered, ByEvictionOrder());
  for (size_t i = 0; i < min_count; ++i) bound.AddTask(*ordered[i]);
  bound.Sort();
  return bound;
}

void AgentVictimSearch::Search(Agent& agent, bool offers_only) {
  if (!Fits(context_.state, FitQuery::ForAsk(ask_, CapacityView::kTotal), agent)) return;
  VictimSet& victims = context_.victims;
  context_.projection.Project(agent);
  ListCandidates(agent, offers_only);
  victims.Exclude();
  pool_.clear();
  for (const PreemptionCandidate& candidate : candidates_) {
    pool_.push_back({candidate, ComputeFreed(candidate, agent)});
  }
  const ResourceVector shortfall = ComputeShortfall(ask_, agent.free());
  std::optional<PreemptionCost> lower_bound = ComputeLowerBound(agent, shortfall);
  if (!lower_bound || (best_ && !(*lower_bound < best_->cost))) return;

  ResourceVector total = ask_.request().vector;
  if (const auto found = plan_.assigned.find(&agent); found != plan_.assigned.end()) {
    total.Add(found->second);
  }
  NameSet short_names = plan_.short_names;
  victims.AddShortNames(agent, ask_, total, short_names);
  if (!victims.SetShortNames(short_names)) return;
  const auto fits = [&] { return context_.placer.AssignToAgent(ask_, agent, {}).has_value(); };
  if (shortfall.IsZero() && fits()) {
    if (context_.policy.MayTakeHold(agent))
      best_ = {.agent = &agent, .short_names = std::move(short_names)};
    return;
  }
  const int64_t max_trials = kMaxAgentTrials - std::min(improvement_trial_count_, kMaxAgentTrials);
  SubsetSearch search(victims, pool_, fits,
                      {max_trials + 2 * std::ssize(pool_), *std::move(lower_bound)});
  if (std::optional<VictimChoice> choice = search.Run(shortfall, best_ ? &best_->cost : nullptr)) {
    best_ = {&agent, std::move(choice->candidates), std::move(choice->cost),
             std::move(short_names)};
  }
  if (best_) improvement_trial_count_ += search.trial_count();
}

}  // namespace allot
