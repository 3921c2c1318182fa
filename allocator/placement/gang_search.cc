#include "allocator/placement/gang_search.h"

#include "allocator/placement/domain_rules.h"

namespace allot {
namespace {

constexpr size_t kMaxBacktrackedMembers = 256;
constexpr int kMaxBacktrackingSteps = 50'000;

// An affinity or a spread rule may be satisfied only after another member is assigned.
bool DependsOnOrder(const MemberType& type) {
  const RefPtr<TaskRules>& rules = type.front()->rules;
  return rules && std::ranges::any_of(rules->required_domains, [](const DomainRule& rule) {
           return rule.type != DomainRule::Type::kAntiAffinity;
         });
}

// An upper bound on the copies of `ask` that `agent` can take, whichever others are assigned.
int32_t ComputeMaxCopies(const ClusterState& state, const Task& ask, const Agent& agent) {
  const FitQuery query{*ask.ask_class, ask.membership->role->path.get()};
  if (!Fits(state, query, agent)) return 0;
  if (HasDomainRules(state, ask)) {
    const Fit fit = CheckDomainRules(state, ask, agent, CapacityView::kFree);
    if (fit == Fit::kTopology || fit == Fit::kAntiAffinity) return 0;
    if (ExcludesOwnCopies(ask, agent)) return 1;
  }
  return ComputeCopyCount(query, agent);
}

}  // namespace

std::vector<MemberType> GroupByMemberType(std::span<Task* const> members) {
  std::vector<MemberType> types;
  absl::flat_hash_map<std::pair<const AskClass*, const TaskRules*>, size_t> indexes;
  for (Task* member : members) {
    const size_t index =
        indexes.try_emplace({member->ask_class.get(), member->rules.get()}, types.size())
            .first->second;
    if (index == types.size()) types.emplace_back();
    types[index].push_back(member);
  }
  return types;
}

PlacementPlan GangSearch::Run() && {
  const bool has_domain_rules = std::ranges::any_of(
      types_, [&](const MemberType& type) { return HasTaskDependentRules(state_, *type.front()); });
  const bool has_reservations = HasReservations(*types_[0].front()->membership->role);
  // Equal members that fit in some way also fit one by one.
  if (types_.size() == 1 && !has_domain_rules && !has_reservations) return {};
  if (types_.size() > kMaxMemberTypes) return {};

  ListAgents(has_domain_rules || has_reservations);
  const std::optional<std::vector<MemberCounts>> packing = Pack();
  if (!packing) return {};
  assigned_counts_.assign(types_.size(), 0);
  if (AssignPacking(*packing)) return std::move(plan_);
  if (member_count_ > kMaxBacktrackedMembers) return {};

  RollbackTo(0);
  assigned_counts_.assign(types_.size(), 0);
  depends_on_order_ = std::ranges::any_of(types_, DependsOnOrder);
  remaining_steps_ = kMaxBacktrackingSteps;
  return Backtrack(0) ? std::move(plan_) : PlacementPlan();
}

// Unless `needs_all`, it lists for each type as many agents as there are members, which is enough.
void GangSearch::ListAgents(bool needs_all) {
  const Gang* gang = types_[0].front()->gang;
  if (const Domain* domain = gang != nullptr ? FindGangDomain(*gang) : nullptr) {
    agents_.assign(domain->agents.begin(), domain->agents.end());
    return;
  }
  BitSet is_listed;
  for (const MemberType& type : types_) {
    const Task& ask = *type.front();
    const FitQuery query{*ask.ask_class, ask.membership->role->path.get()};
    size_t count = 0;
    placer_.index().VisitCandidates(query, {}, {}, [&](const AgentIndex::Entry& entry, auto&) {
      if (!Fits(state_, query, *entry.agent) || !placer_.IsAllowed(ask, *entry.agent)) return false;
      if (!is_listed.Has(entry.slot)) agents_.push_back(entry.agent);
      is_listed.Set(entry.slot, true);
      return ++count == member_count_ && !needs_all;
    });
  }
}

std::optional<std::vector<MemberCounts>> GangSearch::Pack() const {
  std::vector<ResourceVector> sizes;
  MemberCounts demand;
  for (const MemberType& type : types_) {
    sizes.push_back(type.front()->request().vector);
    demand.push_back(static_cast<int32_t>(type.size()));
  }
  const RolePath& role = *types_[0].front()->membership->role->path;
  std::vector<PackingBin> bins;
  bins.reserve(agents_.size());
  for (const Agent* agent : agents_) {
    PackingBin& bin = bins.emplace_back();
    bin.free = SumScalars(FilterUsableByAsks(agent->free(), role));
    for (const MemberType& type : types_) {
      const Task& ask = *type.front();
      bin.max_copies.push_back(
          placer_.IsAllowed(ask, *agent) ? ComputeMaxCopies(state_, ask, *agent) : 0);
    }
  }
  return PackGang(sizes, demand, bins);
}

bool GangSearch::AssignPacking(const std::vector<MemberCounts>& packing) {
  plan_.reserve(member_count_);
  for (size_t type_index = 0; type_index < types_.size(); ++type_index) {
    for (size_t bin = 0; bin < packing.size(); ++bin) {
      for (int32_t i = packing[bin].empty() ? 0 : packing[bin][type_index]; i > 0; --i) {
        if (!TryAssign(type_index, *agents_[bin])) return false;
      }
    }
  }
  return true;
}

// `state_hash` identifies the assignments so far, in any order.
bool GangSearch::Backtrack(uint64_t state_hash) {
  const size_t assigned_count = plan_.size();
  if (assigned_count == member_count_) return true;
  for (size_t type_index = 0; type_index < types_.size(); ++type_index) {
    if (assigned_counts_[type_index] == types_[type_index].size()) continue;
    for (Agent* agent : agents_) {
      if (--remaining_steps_ < 0) return false;
      const uint64_t next_hash = state_hash + MixHash(MixHash(1, type_index << 32), agent->slot);
      if (visited_states_.contains(next_hash) || !TryAssign(type_index, *agent)) continue;
      visited_states_.insert(next_hash);
      if (Backtrack(next_hash)) return true;
      RollbackTo(assigned_count);
      --assigned_counts_[type_index];
    }
    if (!depends_on_order_) break;
  }
  return false;
}

bool GangSearch::TryAssign(size_t type_index, Agent& agent) {
  Task& ask = *types_[type_index][assigned_counts_[type_index]];
  std::optional<Assignment> assignment = placer_.AssignToAgent(ask, agent, {});
  if (!assignment && may_borrow_) {
    assignment = placer_.AssignToAgent(ask, agent, {.is_borrowing = true});
  }
  if (!assignment) return false;
  transaction_.Assume(plan_.emplace_back(*std::move(assignment)));
  ++assigned_counts_[type_index];
  return true;
}

void GangSearch::RollbackTo(size_t assigned_count) {
  transaction_.RollbackTo(assigned_count);
  plan_.resize(assigned_count);
}

}  // namespace allot
