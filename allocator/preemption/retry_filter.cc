#include "allocator/preemption/retry_filter.h"

#include "allocator/preemption/own_nominations.h"

namespace allot {
namespace {

void SortUnique(std::vector<uint32_t>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

// An upper bound on the copies of `ask` that fit `agent` when it is empty.
int64_t CountCopiesIfEmpty(const Task& ask, const Agent& agent) {
  Amount count = limits::kMaxAskCount;
  for (const NamedAmount& item : ask.request().amounts) {
    count = std::min(count, GetAvailableAmount(agent.total(), item.index(), nullptr) / item.amount);
  }
  return count;
}

}  // namespace

RetryFilter::RetryFilter(const ClusterState& state, const Accounting& accounting,
                         const EvictionStore& evictions)
    : state_(state), accounting_(accounting), evictions_(evictions) {
  for (const PreemptionPolicy policy : state.options.preemption)
    enabled_bits_ |= GetPolicyBit(policy);
}

bool RetryFilter::SelectMembership(const RoleMembership& membership) {
  entitlement_ = {};
  max_entitlement_ = {};
  for (const Role* role = membership.role; role != nullptr; role = role->parent()) {
    for (const NamedAmount& guarantee : role->guarantees) {
      const NameIndex name = guarantee.index();
      const Amount usage = role->current_usage.consumed[name] -
                           accounting_.usage.departures().GetDepartingUsage(*role, name);
      const Amount nominated = membership.preemptors.empty() ? 0 : role->GetNominatedUsage(name);
      entitlement_.At(name) += SaturatingSubtract(guarantee.amount, usage);
      max_entitlement_.At(name) += SaturatingSubtract(guarantee.amount, usage - nominated);
    }
  }
  return enabled_bits_ != GetPolicyBit(PreemptionPolicy::kGuarantee) || !max_entitlement_.IsZero();
}

uint8_t RetryFilter::GetPolicyBits(const AskGroup& group) {
  using enum PreemptionPolicy;
  const auto is_enabled = [&](PreemptionPolicy policy) {
    return (enabled_bits_ & GetPolicyBit(policy)) != 0;
  };
  uint8_t bits = 0;
  if (is_enabled(kGuarantee) && MayBeEntitled(group)) bits |= GetPolicyBit(kGuarantee);
  if (is_enabled(kPriority) &&
      HasPriorityVictims(evictions_, *group.membership, (*group.asks.rbegin())->priority)) {
    bits |= GetPolicyBit(kPriority);
  }
  if (is_enabled(kFairShare) && IsBelowSomeSibling(group)) bits |= GetPolicyBit(kFairShare);
  return bits;
}

bool RetryFilter::MayBeEntitled(const AskGroup& group) const {
  const bool frees_nominations = group.nomination || OutranksNomination(group);
  bool is_entitled = false;
  group.requested.ForEach([&](NameIndex name, Amount amount) {
    is_entitled =
        is_entitled || amount <= (frees_nominations ? max_entitlement_ : entitlement_)[name];
  });
  return is_entitled;
}

bool RetryFilter::IsBelowSomeSibling(const AskGroup& group) {
  if (group.HasNomination(Nomination::Type::kPreemption) || OutranksNomination(group)) return true;
  const ShareNode* branch = &group.membership->role->own_memberships;
  for (const Role* role = group.membership->role; role != nullptr;
       branch = role, role = role->parent()) {
    const auto [entry, is_new] = max_child_shares_.try_emplace(role);
    if (is_new) entry->second = ComputeMaxChildShare(state_.sorter, *role);
    if (ComputeProjectedShare(state_.sorter, *branch, group.requested) < entry->second) return true;
  }
  return false;
}

ResourceVector RetryFilter::ComputeAllowed(const AskGroup& group) const {
  ResourceVector allowed = group.requested;
  if (!QuotaChecker::HasQuotaBounds(*group.membership)) return allowed;
  const RemainingQuota remaining = accounting_.quota.GetMaxAllocatable(*group.membership, {});
  group.requested.ForEach(
      [&](NameIndex name, Amount amount) { allowed.At(name) = std::min(amount, remaining[name]); });
  return allowed;
}

std::optional<SearchScope> RetryFilter::FindScope(AskGroup& group) {
  SearchScope scope{.policy_bits = GetPolicyBits(group)};
  if (scope.policy_bits == 0) return std::nullopt;
  PreemptionFailure* failure = group.preemption_failure.get();
  if (failure == nullptr || MaySucceed(group, *failure, scope)) return scope;
  failure->position = state_.dirty.change_log().end();
  return std::nullopt;
}

const RetryFilter::ChangeSummary& RetryFilter::SummarizeChanges(ChangeLog::Position position) {
  const auto [entry, is_new] = summaries_.try_emplace(position);
  ChangeSummary& summary = entry->second;
  if (!is_new) return summary;
  const ChangeLog& log = state_.dirty.change_log();
  std::vector<uint32_t> slots;
  for (; position < log.end(); ++position) {
    const ChangeLog::Entry& change = log[position];
    slots.push_back(change.slot);
    summary.has_acquire |= change.type == ChangeLog::Type::kAcquire;
    summary.has_configure |= change.type == ChangeLog::Type::kConfigure;
    if (change.type != ChangeLog::Type::kConfigure) summary.branches.push_back(change.branch);
    if (change.type == ChangeLog::Type::kRelease)
      summary.released_branches.push_back(change.branch);
  }
  SortUnique(slots);
  SortUnique(summary.branches);
  SortUnique(summary.released_branches);
  for (const uint32_t slot : slots) {
    if (Agent* agent = state_.agents.At(slot)) summary.agents.push_back(agent);
  }
  return summary;
}

bool RetryFilter::MaySucceed(const AskGroup& group, PreemptionFailure& failure,
                             SearchScope& scope) {
  const ChangeLog& log = state_.dirty.change_log();
  if (!log.HasEntriesFrom(failure.position)) return true;
  const ChangeSummary& changes = SummarizeChanges(failure.position);
  const Task& ask = group.head();
  const Role& role = *group.membership->role;
  const bool is_gang = group.is_atomic && group.asks.size() > 1;
  if (failure.is_infeasible && !changes.has_configure) return false;
  const bool is_limited = failure.is_limited_by_policy || HasReservations(role);
  if (!failure.is_infeasible) {
    const bool exceeds_quota = failure.allowed != group.requested;
    if ((scope.policy_bits & ~failure.policy_bits) != 0 ||
        ComputeAllowed(group) != failure.allowed ||
        ((is_limited || exceeds_quota) && failure.policy_epoch != state_.dirty.policy_epoch())) {
      return true;
    }
    if (failure.position == log.end()) return false;
    if (HasDomainRules(state_, ask) || (exceeds_quota && changes.has_acquire) ||
        (is_limited &&
         (is_gang || changes.has_configure ||
          std::ranges::binary_search(changes.released_branches, GetBranchIndex(role))))) {
      return true;
    }
    if (is_limited) scope.branches = changes.branches;
  }
  if (is_gang && !std::ranges::all_of(group.asks, [&](const Task* member) {
        return member->ask_class == ask.ask_class && member->rules == ask.rules;
      })) {
    return true;
  }
  for (Agent* agent : changes.agents) {
    if (!Fits(state_, {*ask.ask_class, role.path.get(), CapacityView::kTotal}, *agent)) continue;
    scope.agents.push_back(agent);
    failure.missing_count -= CountCopiesIfEmpty(ask, *agent);
  }
  if (failure.is_infeasible) return !scope.agents.empty();
  if (is_gang) return failure.missing_count <= 0;
  scope.is_full = false;
  return !scope.agents.empty() || !scope.branches.empty();
}

}  // namespace allot
