#include "allocator/preemption/unit_victim_search.h"

namespace allot {
namespace {

// Up to this many asks times victims, a gang is reassigned to test whether a victim is needed.
constexpr size_t kMaxMinimizeSteps = 100'000;
// With up to this many offers and tasks to choose from, their subsets are searched for a gang.
constexpr size_t kMaxExactCandidates = 24;
constexpr int64_t kMaxExactSteps = 8192;

}  // namespace

PreemptionPlan UnitVictimSearch::Run(SearchProgress& progress) {
  const AskGroup& group = *unit_.front()->group;
  const auto may_take_hold = [&](Agent& agent) { return context_.policy.MayTakeHold(agent); };
  const RemainingQuota remaining =
      context_.accounting.quota.GetMaxAllocatable(*group.membership, {});
  group.requested.ForEach([&](NameIndex name, Amount amount) {
    if (amount > remaining[name]) quota_short_names_.push_back(name);
  });
  if (unit_.size() == 1) {
    context_.projection.ProjectFittingAgents(*unit_.front(), 1, may_take_hold);
    return MakePlan(PlanEachAsk(progress));
  }

  for (const MemberType& type : GroupByMemberType({unit_.data(), unit_.size()})) {
    context_.projection.ProjectFittingAgents(*type.front(), unit_.size(), may_take_hold);
  }
  PlacementPlan assignments = AssignGang({});
  if (!assignments.empty()) return MakePlan(std::move(assignments));
  SearchProgress member_progress;
  assignments = PlanEachAsk(member_progress);
  if (!assignments.empty() && !IsAllowed(assignments)) assignments.clear();
  if (!assignments.empty()) MinimizeVictimSet(assignments);
  context_.victims.SetIgnoresShares(false);
  PreemptionPlan plan = MakePlan(std::move(assignments));
  context_.victims.PopTo(0);
  SearchAllSubsets(plan);
  return plan;
}

PlacementPlan UnitVictimSearch::PlanEachAsk(SearchProgress& progress) {
  VictimSet& victims = context_.victims;
  const auto may_take_hold = [&](Agent& agent) { return context_.policy.MayTakeHold(agent); };
  PlacementPlan plan;
  AgentVictimSearch::PartialPlan partial{.short_names = quota_short_names_};
  Transaction transaction(context_.accounting.usage);
  for (Task* ask : unit_) {
    missing_count_ = unit_.size() - plan.size();
    if (!plan.empty() &&
        (ask->ask_class != plan.back().ask->ask_class || ask->rules != plan.back().ask->rules)) {
      progress = {};
    }
    std::optional<Assignment> assignment =
        context_.placer.FindBestAssignment(*ask, {}, may_take_hold);
    if (!assignment) {
      const std::optional<VictimChoice> choice =
          AskVictimSearch(context_, *ask, sources_, all_sources_).Run(partial, progress);
      if (!choice) return {};
      partial.short_names = choice->short_names;
      victims.SetShortNames(choice->short_names);
      for (const PreemptionCandidate& candidate : choice->candidates) {
        if (!victims.TryPush(candidate)) return {};
      }
      victims.Exclude();
      assignment = context_.placer.AssignToAgent(*ask, *choice->agent, {});
      if (!assignment) return {};
    }
    plan.push_back(*std::move(assignment));
    if (plan.size() == unit_.size()) break;
    victims.SaveInitialState(*plan.back().agent);
    partial.assigned[plan.back().agent].Add(ask->request().vector);
    transaction.Assume(plan.back());
  }
  return plan;
}

PlacementPlan UnitVictimSearch::AssignGang(std::span<const Assignment> fallback) {
  context_.victims.Exclude();
  PlacementPlan plan = gang_placer_.AssignAll(unit_, fallback, false);
  if (!plan.empty() && !IsAllowed(plan)) plan.clear();
  return plan;
}

bool UnitVictimSearch::IsAllowed(const PlacementPlan& plan) {
  VictimSet& victims = context_.victims;
  if (victims.ListCandidates(0).empty()) {
    return std::ranges::all_of(
        plan, [&](const Assignment& item) { return context_.policy.MayTakeHold(*item.agent); });
  }
  absl::flat_hash_map<const Agent*, ResourceVector> assigned;
  NameSet names = quota_short_names_;
  for (const Assignment& assignment : plan) {
    ResourceVector& total = assigned[assignment.agent];
    total.Add(assignment.ask->request().vector);
    victims.AddShortNames(*assignment.agent, *assignment.ask, total, names);
  }
  const bool is_allowed = victims.SetShortNames(std::move(names));
  victims.SetShortNames(std::nullopt);
  return is_allowed;
}

// The victims for a later member may make those for an earlier one unnecessary.
void UnitVictimSearch::MinimizeVictimSet(PlacementPlan& plan) {
  VictimSet& victims = context_.victims;
  const bool always_reassigns = victims.size() * unit_.size() <= kMaxMinimizeSteps;
  absl::flat_hash_map<const Agent*, Resources> assigned;
  for (const Assignment& assignment : plan) assigned[assignment.agent] += assignment.resources;
  // Without a reassignment, a victim is left out only if it is not needed for quota either.
  const auto keeps_plan = [&](std::span<Allocation* const> included) {
    victims.Exclude();
    const AskGroup& group = *unit_.front()->group;
    return context_.accounting.quota.FitsQuota(*group.membership, group.requested, {}) &&
           std::ranges::all_of(included, [&](const Allocation* allocation) {
             return allocation->agent->free().Contains(assigned[allocation->agent]);
           });
  };
  for (size_t i = victims.size(); i-- > 0;) {
    const std::span<Allocation* const> included = victims.GetAllocations(i);
    if (!victims.TryDeactivate(i)) continue;
    PlacementPlan reassigned;
    if (always_reassigns || keeps_plan(included))
      reassigned = AssignGang({plan.data(), plan.size()});
    if (reassigned.empty()) {
      victims.Activate(i);
    } else {
      plan = std::move(reassigned);
    }
  }
}

// The cheapest victims for one member may use up the surplus of a role that the next one needs.
void UnitVictimSearch::SearchAllSubsets(PreemptionPlan& plan) {
  size_t source_size = sources_.agents_with_offers.size();
  for (const CandidateSet* set : sources_.sets) source_size += set->tasks.size();
  if (source_size > kMaxExactCandidates) return;
  VictimSet& victims = context_.victims;
  std::vector<PreemptionCandidate> candidates;
  for (const Agent* agent : sources_.agents_with_offers) {
    for (OutstandingOffer* offer : agent->offers) {
      if (context_.policy.Covers(*offer->membership)) candidates.push_back({.offer = offer});
    }
  }
  for (const CandidateSet* set : sources_.sets) {
    if (!victims.MayTakeFrom(*set)) continue;
    for (Task* task : set->tasks) victims.AppendCandidates(*task, candidates);
  }
  victims.SetShortNames(std::nullopt);
  const auto has_any_fit = [&] {
    for (const PreemptionCandidate& candidate : candidates) victims.TryPush(candidate);
    victims.Exclude();
    const bool fits = !gang_placer_.AssignAll(unit_, {}, false).empty();
    victims.PopTo(0);
    return fits;
  };
  const auto improve = [&] {
    victims.SortByPreference(candidates);
    std::vector<SubsetSearch::Item> pool;
    pool.reserve(candidates.size());
    for (const PreemptionCandidate& candidate : candidates) pool.push_back({candidate});
    const auto fits = [&] { return !AssignGang({}).empty(); };
    const std::optional<VictimChoice> choice =
        SubsetSearch(victims, pool, fits,
                     {.max_trials = kMaxExactSteps / std::ssize(unit_), .is_monotonic = false})
            .Run({}, plan.assignments.empty() ? nullptr : &plan.cost);
    if (!choice) return;
    for (const PreemptionCandidate& candidate : choice->candidates) victims.TryPush(candidate);
    if (PlacementPlan assignments = AssignGang({}); !assignments.empty())
      plan = MakePlan(std::move(assignments));
    victims.PopTo(0);
  };
  victims.SortByPreference(candidates);
  if (plan.assignments.empty() && !has_any_fit()) return;
  improve();

  // As for a single ask, priorities alone choose among the tasks of a role that loses all victims.
  if (plan.victims.empty()) return;
  const auto is_in_other_role = [role = plan.victims.front()->membership->role](const Task* task) {
    return task != nullptr && task->membership->role != role;
  };
  if (std::ranges::any_of(plan.victims, is_in_other_role)) return;
  std::erase_if(candidates,
                [&](const PreemptionCandidate& item) { return is_in_other_role(item.task); });
  victims.SetIgnoresShares(true);
  const double min_share = std::exchange(plan.cost.min_share, 0);
  improve();
  plan.cost.min_share = min_share;
}

PreemptionPlan UnitVictimSearch::MakePlan(PlacementPlan assignments) const {
  if (assignments.empty()) return {};
  const VictimSet& victims = context_.victims;
  PreemptionPlan plan{.assignments = std::move(assignments),
                      .cost = victims.ComputeCost(0),
                      .policy = context_.policy.type()};
  for (size_t i = 0; i < victims.size(); ++i) {
    for (Allocation* allocation : victims.GetAllocations(i)) {
      if (allocation->is_task) {
        plan.victims.push_back(static_cast<Task*>(allocation));
      } else {
        plan.offers.push_back(static_cast<OutstandingOffer*>(allocation));
      }
    }
  }
  return plan;
}

}  // namespace allot
