#include "allocator/placement/gang_placer.h"

#include "allocator/placement/domain_rules.h"

namespace allot {
namespace {

// The number of other sets that are tried for an elastic gang with more than kMaxExactMembers asks.
constexpr int kMaxAlternativeSets = 16;

std::unique_ptr<PlacementHistory> CreatePlacementHistory(const AskGroup& group) {
  auto history = std::make_unique<PlacementHistory>();
  absl::flat_hash_map<const AskClass*, size_t> indexes;
  bool is_uniform = true;
  const auto add_asks = [&](const AskGroup& source, int64_t weight) {
    for (const Task* ask : source.asks) {
      const auto [entry, is_new] = indexes.try_emplace(ask->ask_class.get(), indexes.size());
      if (is_new) history->classes.push_back({ask->ask_class.get()});
      history->classes[entry->second].count += weight;
      if (ask->rules)
        history->has_rules |= !ask->rules->required_domains.empty() || ask->rules->label_set;
      is_uniform =
          is_uniform && ask->ask_class == group.ask_class && ask->rules == group.head().rules;
    }
  };
  add_asks(group, 1);
  if (HasSurplusAsks(group)) {
    add_asks(*group.head().gang->surplus, 0);
    history->has_alternatives = !is_uniform;
  }
  return history;
}

// Calls visit(members) for each way to add `count` asks of `types` to `members`, with as many as
// possible of the last types first, until it returns true.
bool VisitMemberSets(std::span<const MemberType> types, size_t count, PlacementUnit& members,
                     absl::FunctionRef<bool(const PlacementUnit&)> visit) {
  if (count == 0) return visit(members);
  size_t available_count = 0;
  for (const MemberType& type : types) available_count += type.size();
  if (available_count < count) return false;
  const MemberType& type = types.back();
  const size_t base_count = members.size();
  const size_t min_taken = count - std::min(count, available_count - type.size());
  for (size_t taken = std::min(count, type.size()) + 1; taken-- > min_taken;) {
    members.insert(members.end(), type.data(), type.data() + taken);
    if (VisitMemberSets(types.first(types.size() - 1), count - taken, members, visit)) return true;
    members.resize(base_count);
  }
  return false;
}

}  // namespace

double ComputeClusterShare(const ClusterState& state, const ResourceVector& amounts) {
  double share = 0;
  amounts.ForEach([&](NameIndex name, Amount amount) {
    share = std::max(share, state.sorter.ComputeClusterFraction(name, amount));
  });
  return share;
}

PlacementUnit GangPlacer::GetPlacementUnit(Task& ask) const {
  if (!ask.group->is_atomic) return {&ask};
  PlacementUnit unit(ask.group->asks.begin(), ask.group->asks.end());
  SortForAssignment(unit);
  return unit;
}

void GangPlacer::SortForAssignment(PlacementUnit& unit) const {
  SortLargestFirst(unit);
  std::ranges::stable_partition(unit,
                                [](const Task* member) { return !AwaitsAffinityTarget(*member); });
}

void GangPlacer::SortLargestFirst(PlacementUnit& unit) const {
  const auto is_like_first = [&](const Task* ask) { return ask->ask_class == unit[0]->ask_class; };
  if (std::ranges::all_of(unit, is_like_first)) return;
  std::vector<std::pair<double, Task*>> entries;
  entries.reserve(unit.size());
  for (Task* ask : unit)
    entries.emplace_back(ComputeClusterShare(state_, ask->request().vector), ask);
  std::ranges::stable_sort(entries, std::greater(), &std::pair<double, Task*>::first);
  std::ranges::transform(entries, unit.begin(), &std::pair<double, Task*>::second);
}

PlacementPlan GangPlacer::Plan(const PlacementUnit& unit) {
  const AskGroup& group = *unit.front()->group;
  if (PlacementHistory* history = group.placement_history.get();
      history != nullptr && !history->plan.empty() && !usage_.has_open_transaction() &&
      !placer_.is_restricted() && history->change_count == state_.dirty.change_count() &&
      history->plan_time == state_.now) {
    return std::exchange(history->plan, {});
  }
  Transaction transaction(usage_);
  transaction.ExcludeNomination(group);
  PlacementPlan plan = AssignAll(
      unit, group.nomination ? group.nomination->assignments : std::span<const Assignment>(),
      MayBorrow(group));
  if (plan.empty() && HasSurplusAsks(group)) return AssignOtherMembers(*group.head().gang);
  return plan;
}

bool GangPlacer::IsWithinQuota(const AskGroup& group) const {
  return quota_.FitsQuota(*group.membership, group.requested, {}) ||
         (MayBorrow(group) &&
          quota_.FitsQuota(*group.membership, group.requested, {.is_borrowing = true}));
}

bool GangPlacer::IsPlaceable(AskGroup& group) {
  if (group.is_atomic && group.head().gang != nullptr && !usage_.has_open_transaction()) {
    return IsGangPlaceable(group);
  }
  if (group.is_atomic || HasReservations(*group.membership->role)) {
    return !Plan(GetPlacementUnit(group.head())).empty();
  }
  // Without reservations, the quota bounds are the same on every agent.
  return placer_.FitsAnyAgent(group.head()) && IsWithinQuota(group);
}

bool GangPlacer::IsGangPlaceable(AskGroup& group) {
  if (!group.placement_history) group.placement_history = CreatePlacementHistory(group);
  PlacementHistory& history = *group.placement_history;
  const auto may_fit = [&](const PlacementHistory::ClassCount& item) {
    return MayFitCopies(*item.ask_class, item.count);
  };
  if (!group.nomination && !history.has_alternatives &&
      !(std::ranges::all_of(history.classes, may_fit) && IsWithinQuota(group))) {
    return false;
  }
  if (!history.failure_position || MayFitSinceFailure(group, history)) {
    history.plan = Plan(GetPlacementUnit(group.head()));
    history.change_count = state_.dirty.change_count();
    history.plan_time = state_.now;
  }
  history.failure_position =
      history.plan.empty() ? std::optional(state_.dirty.change_log().end()) : std::nullopt;
  history.policy_epoch = state_.dirty.policy_epoch();
  return !history.plan.empty();
}

// The bound rises by the copies on each agent that has changed, and is recomputed only when it
// reaches `count`.
bool GangPlacer::MayFitCopies(AskClass& ask_class, int64_t count) {
  CopyBound& bound = ask_class.copy_bound;
  const FitQuery query{ask_class};
  const uint64_t version = placer_.index().GetVersion();
  const auto add_changed_agents = [&] {
    bool is_complete = true;
    placer_.index().VisitCandidates(query, {}, {.index_version = bound.index_version},
                                    [&](const AgentIndex::Entry& entry, auto&) {
                                      if (Fits(state_, query, *entry.agent))
                                        bound.count += ComputeCopyCount(query, *entry.agent);
                                      is_complete = bound.count < count;
                                      return !is_complete;
                                    });
    bound.index_version = version;
    if (!is_complete) bound = {};
    return is_complete;
  };
  if (count == 0) return true;
  if (bound.count < count && (bound.index_version == version || add_changed_agents())) return false;
  bound = {};
  return !add_changed_agents();
}

bool GangPlacer::MayFitSinceFailure(const AskGroup& group, const PlacementHistory& history) const {
  const RoleMembership& membership = *group.membership;
  const Task& head = group.head();
  const bool skips_quota_test = group.nomination || history.has_alternatives;
  // IsGangPlaceable() has ruled out quota as the cause, except in these cases.
  const bool may_depend_on_quota = HasReservations(*membership.role) ||
                                   (skips_quota_test && (QuotaChecker::HasQuotaBounds(membership) ||
                                                         state_.root().guaranteed_role_count > 0));
  if (history.policy_epoch != state_.dirty.policy_epoch() &&
      (may_depend_on_quota || skips_quota_test)) {
    return true;
  }
  const bool depends_on_any_change =
      may_depend_on_quota || history.has_rules || HasTaskDependentRules(state_, head) ||
      (head.gang->topology && !head.gang->running.empty()) ||
      (state_.options.placement == Placement::kFirstFit && history.classes.size() > 1);
  const CapacityView view =
      group.nomination ? CapacityView::kFreeIgnoringNominations : CapacityView::kFree;
  return state_.dirty.change_log().MayHaveMatch(
      history.failure_position.value_or(0), [&](const ChangeLog::Entry& change) {
        if (depends_on_any_change) return true;
        if (change.type == ChangeLog::Type::kAcquire) return false;
        const Agent* agent = state_.agents.At(change.slot);
        return agent != nullptr && std::ranges::any_of(history.classes, [&](const auto& item) {
                 return Fits(state_, {*item.ask_class, membership.role->path.get(), view}, *agent);
               });
      });
}

PlacementPlan GangPlacer::AssignOtherMembers(const Gang& gang) {
  PlacementUnit asks(gang.waiting->asks.begin(), gang.waiting->asks.end());
  asks.insert(asks.end(), gang.surplus->asks.begin(), gang.surplus->asks.end());
  SortLargestFirst(asks);
  std::vector<MemberType> types = GroupByMemberType({asks.data(), asks.size()});
  if (types.size() == 1) return {};
  std::erase_if(types,
                [&](const MemberType& type) { return !MayFitCopies(*type.front()->ask_class, 1); });
  if (types.size() > kMaxMemberTypes) types.erase(types.begin(), types.end() - kMaxMemberTypes);
  PlacementPlan plan;
  int tried_count = 0;
  PlacementUnit members;
  VisitMemberSets(types, gang.GetMissingCount(), members, [&](const PlacementUnit& selected) {
    PlacementUnit unit = selected;
    SortForAssignment(unit);
    plan = AssignAll(unit, {}, std::ranges::all_of(unit, IsPreemptibleAsk));
    return !plan.empty() ||
           (++tried_count == kMaxAlternativeSets && std::ssize(asks) > kMaxExactMembers);
  });
  return plan;
}

template <class Assign>
PlacementPlan GangPlacer::AssignInOrder(const PlacementUnit& unit, bool may_borrow, Assign assign) {
  PlacementPlan plan;
  Transaction transaction(usage_);
  for (size_t i = 0; i < unit.size(); ++i) {
    if (i > 0) transaction.Assume(plan.back());
    // A task is a loan only if it cannot be placed otherwise.
    std::optional<Assignment> assignment = assign(i, QuotaMode());
    if (!assignment && may_borrow) assignment = assign(i, QuotaMode{.is_borrowing = true});
    if (!assignment) return {};
    plan.push_back(*std::move(assignment));
  }
  return plan;
}

PlacementPlan GangPlacer::AssignAll(const PlacementUnit& unit, std::span<const Assignment> fallback,
                                    bool may_borrow) {
  const auto search = [&] { return AssignAnywhere(unit, fallback, may_borrow); };
  if (unit.front()->gang == nullptr) return search();
  ResourceVector requested;
  for (const Task* member : unit) requested.Add(member->request().vector);
  if (!quota_.FitsQuota(*unit.front()->membership, requested, {}) &&
      !(may_borrow &&
        quota_.FitsQuota(*unit.front()->membership, requested, {.is_borrowing = true}))) {
    return {};
  }
  PlacementPlan plan = NeedsTopologySearch(*unit.front())
                           ? topology_.Plan({unit.data(), unit.size()}, may_borrow, search)
                           : search();
  if (std::ranges::any_of(plan, &Assignment::is_loan)) {
    for (Assignment& assignment : plan) assignment.is_loan = true;
  }
  return plan;
}

PlacementPlan GangPlacer::AssignAnywhere(const PlacementUnit& unit,
                                         std::span<const Assignment> fallback, bool may_borrow) {
  PlacementPlan plan = AssignInOrder(unit, may_borrow, [&](size_t i, QuotaMode mode) {
    return placer_.FindBestAssignment(*unit[i], mode);
  });
  if (!plan.empty() || unit.size() < 2) return plan;
  if (!fallback.empty()) {
    plan = AssignInOrder(unit, may_borrow, [&](size_t i, QuotaMode mode) {
      return placer_.AssignToAgent(*fallback[i].ask, *fallback[i].agent, mode);
    });
  }
  if (!plan.empty() || state_.options.placement == Placement::kFirstFit) return plan;
  return GangSearch(state_, usage_, placer_, {unit.data(), unit.size()}, may_borrow).Run();
}

}  // namespace allot
