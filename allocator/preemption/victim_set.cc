#include "allocator/preemption/victim_set.h"

namespace allot {
namespace {

bool PrecedesInEviction(const PreemptionCandidate& left, const PreemptionCandidate& right) {
  if (left.offer != nullptr && right.offer != nullptr) return left.offer->id < right.offer->id;
  if (left.offer != nullptr || right.offer != nullptr) return left.offer != nullptr;
  if (left.task == right.task) return !left.is_whole_gang && right.is_whole_gang;
  return ByEvictionOrder()(left.task, right.task);
}

// Returns the value for `role`, which it appends if it is missing. There are few roles.
template <class Value>
Value& GetOrAppend(absl::InlinedVector<std::pair<const Role*, Value>, 4>& values,
                   const Role* role) {
  const auto found = std::ranges::find(values, role, &std::pair<const Role*, Value>::first);
  return found != values.end() ? found->second : values.emplace_back(role, Value()).second;
}

}  // namespace

void InsertName(NameSet& names, NameIndex name) {
  const auto* position = std::ranges::lower_bound(names, name);
  if (position == names.end() || *position != name) names.insert(position, name);
}

void VictimSet::AppendCandidates(Task& task, std::vector<PreemptionCandidate>& candidates) const {
  if (task.is_victim || policy_.CheckEligible(task) != IneligibilityReason::kNone ||
      Contains(task)) {
    return;
  }
  if (task.gang == nullptr) return candidates.push_back({.task = &task});
  const VictimPolicy::GangSummary& gang = policy_.SummarizeGang(*task.gang);
  if (gang.surplus_count > 0) candidates.push_back({.task = &task});
  if (gang.reason == IneligibilityReason::kNone) {
    candidates.push_back({.task = gang.last, .is_whole_gang = true});
  }
}

void VictimSet::SortByPreference(std::vector<PreemptionCandidate>& candidates) const {
  std::ranges::sort(candidates, PrecedesInEviction);
  candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
  if (ignores_shares_ || candidates.size() < 2) return;
  absl::InlinedVector<std::pair<const Role*, ResourceVector>, 4> removed_by_role;
  absl::InlinedVector<std::tuple<double, size_t, PreemptionCandidate>, 16> keyed;
  for (const PreemptionCandidate& candidate : candidates) {
    double share = PreemptionCost().min_share;
    if (candidate.task != nullptr) {
      const Role& role = *candidate.task->membership->role;
      ResourceVector& removed = GetOrAppend(removed_by_role, &role);
      share = ComputeRoleShare(role, removed);
      removed.Add(SumScalars(candidate.task->resources, Kind::kShared));
    }
    keyed.emplace_back(-share, keyed.size(), candidate);
  }
  std::ranges::sort(keyed, {},
                    [](const auto& item) { return std::pair(get<0>(item), get<1>(item)); });
  std::ranges::transform(keyed, candidates.begin(), [](const auto& item) { return get<2>(item); });
}

double VictimSet::ComputeRoleShare(const Role& role, const ResourceVector& removed) const {
  if (ignores_shares_) return 0;
  ResourceVector total_removed = removed;
  if (const Loss* loss = FindLoss(role.own_memberships)) total_removed.Add(loss->allocated);
  return ComputeProjectedShare(state_.sorter, role.own_memberships, total_removed, -1) /
         role.weight;
}

const VictimSet::Loss* VictimSet::FindLoss(const ShareNode& node) const {
  if (losses_.empty()) return nullptr;
  const auto found = losses_.find(&node);
  return found != losses_.end() ? &found->second : nullptr;
}

bool VictimSet::MayTakeFrom(const CandidateSet& candidates) {
  if (policy_.type() == PreemptionPolicy::kPriority) return true;
  const Role& role = *candidates.role;
  ResourceVector removed = candidates.min_size;
  if (const Loss* loss = FindLoss(policy_.FindBranch(role))) removed.Add(loss->allocated);
  bool may_take = policy_.MayTakeFrom(role, {}, removed);
  const Role& common = policy_.FindCommonAncestor(role);
  for (const Role* r = &role; r != &common && may_take && candidates.loan_count == 0;
       r = r->parent()) {
    const Loss* loss = r->guarantees.empty() ? nullptr : FindLoss(*r);
    bool has_guaranteed_name = false;
    bool keeps_any = false;
    for (const NamedAmount& guarantee : r->guarantees) {
      const NameIndex name = guarantee.index();
      const Amount usage = loss != nullptr ? loss->initial_usage[name] - loss->consumed[name]
                                           : r->current_usage.consumed[name];
      has_guaranteed_name |= candidates.min_size[name] > 0;
      keeps_any |= usage - candidates.min_size[name] >= guarantee.amount;
    }
    may_take = keeps_any || !has_guaranteed_name;
  }
  has_rejected_ |= !may_take;
  return may_take;
}

bool VictimSet::SetShortNames(std::optional<NameSet> names) {
  if (names == short_names_ && is_allowed_) return true;
  short_names_ = std::move(names);
  is_allowed_ = entries_.empty() || std::ranges::all_of(losses_, [&](const auto& entry) {
                  const auto& [node, loss] = entry;
                  return node->type != OrderNode::Type::kOwnMemberships || loss.victim_count == 0 ||
                         AllowsVictimsIn(*static_cast<const Role*>(node->parent()));
                });
  return is_allowed_;
}

bool VictimSet::TryPush(const PreemptionCandidate& candidate) {
  Entry entry{.candidate = candidate};
  const Gang* gang = candidate.task != nullptr ? candidate.task->gang : nullptr;
  if (candidate.is_whole_gang) {
    const auto rejected = rejected_gangs_.find(gang);
    if (rejected != rejected_gangs_.end() && rejected->second == short_names_) return false;
    for (Task* member : gang->running) {
      if (!member->is_victim && !Contains(*member)) entry.allocations.push_back(member);
    }
  } else if (!Contains(candidate.allocation()) &&
             (gang == nullptr ||
              gang_losses_[gang].single_count < policy_.SummarizeGang(*gang).surplus_count)) {
    entry.allocations.push_back(
        candidate.offer != nullptr ? static_cast<Allocation*>(candidate.offer) : candidate.task);
  }
  if (entry.allocations.empty()) return false;
  entry.is_protected = candidate.task != nullptr &&
                       (candidate.is_whole_gang || !candidate.task->is_loan) &&
                       (gang == nullptr || !policy_.SummarizeGang(*gang).is_loan);
  for (const Allocation* allocation : entry.allocations) {
    if (allocation->membership->role != candidate.allocation().membership->role) continue;
    entry.amounts.Add(SumScalars(allocation->resources, Kind::kShared));
  }
  entries_.push_back(std::move(entry));
  SetActive(size() - 1, true);

  const Role* checked_role = nullptr;
  const bool is_allowed =
      std::ranges::all_of(entries_.back().allocations, [&](const Allocation* victim) {
        const Role* role = victim->membership->role;
        return std::exchange(checked_role, role) == role || AllowsVictimsIn(*role);
      });
  if (is_allowed) return true;
  PopTo(size() - 1);
  if (candidate.is_whole_gang && entries_.empty())
    rejected_gangs_[gang] = short_names_.value_or(NameSet());
  return false;
}

void VictimSet::PopTo(size_t size) {
  for (; entries_.size() > size; entries_.pop_back()) {
    SetActive(entries_.size() - 1, false);
    if (!entries_.back().is_excluded) continue;
    for (Allocation* allocation : entries_.back().allocations)
      projection_.SetExcluded(*allocation, false);
  }
  while (!changed_indexes_.empty() && changed_indexes_.back() >= size) changed_indexes_.pop_back();
}

bool VictimSet::TryDeactivate(size_t index) {
  const PreemptionCandidate& candidate = entries_[index].candidate;
  if (candidate.task != nullptr && candidate.task->gang != nullptr && !candidate.is_whole_gang &&
      gang_losses_[candidate.task->gang].is_whole) {
    return false;
  }
  SetActive(index, false);
  return true;
}

void VictimSet::SetActive(size_t index, bool is_active) {
  Entry& entry = entries_[index];
  if (std::exchange(entry.is_active, is_active) == is_active) return;
  changed_indexes_.push_back(index);
  const int sign = is_active ? 1 : -1;
  for (const Allocation* allocation : entry.allocations) {
    AddLoss(*allocation, entry.is_protected, sign);
    if (is_active) {
      members_.insert(allocation);
    } else {
      members_.erase(allocation);
    }
  }
  const Task* task = entry.candidate.task;
  if (task == nullptr || task->gang == nullptr) return;
  if (entry.candidate.is_whole_gang) {
    gang_losses_[task->gang].is_whole = is_active;
  } else {
    gang_losses_[task->gang].single_count += sign;
  }
}

void VictimSet::AddLoss(const Allocation& allocation, bool is_protected, int sign) {
  const Role& lowest = *allocation.membership->role;
  const ResourceVector amounts = SumScalars(allocation.resources, Kind::kShared);
  Loss& own_loss = losses_[&lowest.own_memberships];
  own_loss.victim_count += sign;
  own_loss.allocated.Add(amounts, sign);
  const Role& end = policy_.type() == PreemptionPolicy::kPriority
                        ? state_.root()
                        : policy_.FindCommonAncestor(lowest);
  for (const Role* role = &lowest; role != &end; role = role->parent()) {
    const auto [entry, is_new] = losses_.try_emplace(role);
    Loss& loss = entry->second;
    if (is_new) loss.initial_usage = role->current_usage.consumed;
    loss.allocated.Add(amounts, sign);
    loss.consumed.Add(SumOwnedByAncestors(*role, allocation.resources), sign);
    if (!is_protected || role->guarantees.empty()) continue;
    const ResourceVector allocated = SumScalars(allocation.resources, kExemptFromQuota);
    NameSet names;
    for (const NamedAmount& guarantee : role->guarantees) {
      if (allocated[guarantee.index()] > 0) names.push_back(guarantee.index());
    }
    loss.protected_counts[names] += sign;
    if (loss.protected_counts[names] == 0) loss.protected_counts.erase(names);
  }
}

bool VictimSet::AllowsVictimsIn(const Role& role) {
  if (!short_names_) return true;
  bool is_allowed = false;
  if (policy_.type() == PreemptionPolicy::kPriority) {
    is_allowed =
        !policy_.RaisesUnmetGuarantee([&](const Role& r) { return losses_.at(&r).consumed; });
  } else {
    is_allowed =
        policy_.MayTakeFrom(role, *short_names_, losses_.at(&policy_.FindBranch(role)).allocated);
    const Role& common = policy_.FindCommonAncestor(role);
    for (const Role* r = &role; r != &common && is_allowed; r = r->parent()) {
      is_allowed = r->guarantees.empty() || KeepsGuarantee(*r, losses_.at(r));
    }
  }
  has_rejected_ |= !is_allowed;
  return is_allowed;
}

bool VictimSet::KeepsGuarantee(const Role& role, const Loss& loss) const {
  if (loss.protected_counts.empty()) return true;
  const auto is_short = [&](NameIndex name) {
    return short_names_ && std::ranges::binary_search(*short_names_, name);
  };
  const auto is_met = [&](NameIndex name) {
    return loss.initial_usage[name] - loss.consumed[name] >=
           FindAmount(role.guarantees, name)->amount;
  };
  for (const NamedAmount& guarantee : role.guarantees) {
    const NameIndex name = guarantee.index();
    if (is_short(name) && loss.initial_usage[name] >= guarantee.amount && !is_met(name))
      return false;
  }
  return std::ranges::all_of(loss.protected_counts, [&](const auto& entry) {
    return std::ranges::all_of(entry.first, is_met) ||
           std::ranges::any_of(entry.first,
                               [&](NameIndex name) { return is_short(name) && is_met(name); });
  });
}

void VictimSet::Exclude() {
  for (const size_t index : changed_indexes_) {
    if (index >= size()) continue;
    Entry& entry = entries_[index];
    if (std::exchange(entry.is_excluded, entry.is_active) == entry.is_active) continue;
    for (Allocation* allocation : entry.allocations) {
      SaveInitialState(*allocation->agent);
      projection_.SetExcluded(*allocation, entry.is_active);
    }
  }
  changed_indexes_.clear();
}

PreemptionCost VictimSet::ComputeCost(size_t first_index) const {
  PreemptionCost cost;
  absl::InlinedVector<std::pair<const Role*, const Entry*>, 4> last_by_role;
  for (const Entry& entry : std::span(entries_).subspan(first_index)) {
    if (!entry.is_active || entry.candidate.task == nullptr) continue;
    for (const Allocation* task : entry.allocations) cost.AddTask(static_cast<const Task&>(*task));
    const Entry*& last = GetOrAppend(last_by_role, entry.candidate.task->membership->role);
    if (last == nullptr || PrecedesInEviction(last->candidate, entry.candidate)) last = &entry;
  }
  for (const auto& [role, last] : last_by_role) {
    ResourceVector returned;
    returned.Add(last->amounts, -1);
    cost.min_share = std::min(cost.min_share, ComputeRoleShare(*role, returned));
  }
  cost.Sort();
  return cost;
}

std::vector<PreemptionCandidate> VictimSet::ListCandidates(size_t first_index) const {
  std::vector<PreemptionCandidate> candidates;
  for (const Entry& entry : std::span(entries_).subspan(first_index)) {
    if (entry.is_active) candidates.push_back(entry.candidate);
  }
  return candidates;
}

void VictimSet::SaveInitialState(Agent& agent) {
  projection_.Project(agent);
  if (!initial_states_.contains(&agent)) initial_states_[&agent] = {agent.free(), agent.devices()};
}

void VictimSet::AddShortNames(const Agent& agent, const Task& ask, const ResourceVector& total,
                              NameSet& names) const {
  const auto saved = initial_states_.find(&agent);
  const bool is_saved = saved != initial_states_.end();
  const Resources& free = is_saved ? saved->second.free : agent.free();
  total.ForEach([&](NameIndex name, Amount amount) {
    if (GetAvailableAmount(free, name, ask.membership->role->path.get()) < amount)
      InsertName(names, name);
  });
  (is_saved ? saved->second.devices : agent.devices())
      .ForEachPool([&](DeviceType, NameIndex name, const DevicePool& pool) {
        const Amount requested = ask.request().vector[name];
        if (requested > 0 && !pool.Fits(requested)) InsertName(names, name);
      });
}

}  // namespace allot
