#include "allocator/accounting/departure_tracker.h"

namespace allot {

void DepartureTracker::Add(const Allocation& allocation, int sign) {
  const ResourceVector amounts = SumScalars(allocation.resources, kExemptFromQuota);
  for (const RefPtr<TenantUsage>& lowest : allocation.membership->tenant_usages) {
    for (TenantUsage* usage = lowest.get(); usage != nullptr; usage = usage->parent.get()) {
      ResourceVector& sum = by_tenant_[usage];
      sum.Add(amounts, sign);
      if (sum.IsZero()) by_tenant_.erase(usage);
      if (is_projected_) usage->consumed.Add(amounts, -sign);
    }
  }
  for (Role* role = allocation.membership->role; role->parent() != nullptr; role = role->parent()) {
    AddToRole(*role, {.consumed = SumOwnedByAncestors(*role, allocation.resources)}, sign);
  }

  Agent& agent = *allocation.agent;
  if (agent.departure_index == IndexedSetHook::kNone) {
    agent.departure_index = static_cast<uint32_t>(agents_.size());
    agents_.push_back({.agent = &agent});
  }
  AgentEntry& entry = agents_[agent.departure_index];
  const Resources divisible =
      allocation.resources.Without(kExemptFromQuota | Kind::kVolume | Kind::kIndivisible);
  if (sign > 0) {
    entry.departing += divisible;
  } else {
    entry.departing -= divisible;
  }
  entry.allocation_count += sign;
  UpdateEntry(agent);
}

void DepartureTracker::UpdateEntry(Agent& agent) {
  AgentEntry& entry = agents_[agent.departure_index];
  Resources surplus = agent.is_usable() ? entry.departing - agent.overcommitted : Resources();
  if (surplus != entry.surplus) {
    AddSurplus(entry.surplus, -1);
    AddSurplus(surplus, 1);
    entry.surplus = std::move(surplus);
  }
  if (entry.allocation_count > 0) {
    entry.projected_free = SumScalars(agent.free());
    entry.projected_free.Add(SumScalars(entry.surplus));
    return;
  }
  agents_.back().agent->departure_index = agent.departure_index;
  agent.departure_index = IndexedSetHook::kNone;
  std::swap(entry, agents_.back());
  agents_.pop_back();
}

void DepartureTracker::AddSurplus(const Resources& surplus, int sign) {
  for (const Resource& resource : surplus) {
    RoleSums change;
    change.capacity.At(resource.kind->name_index) = resource.amount;
    AddToRole(*roles_.Find(*resource.kind->owner), change, sign);
  }
}

void DepartureTracker::AddToRole(Role& role, const RoleSums& change, int sign) {
  RoleSums& sums = by_role_[&role];
  sums.consumed.Add(change.consumed, sign);
  sums.capacity.Add(change.capacity, sign);
  if (sums.consumed.IsZero() && sums.capacity.IsZero()) by_role_.erase(&role);
  if (!is_projected_) return;
  role.current_usage.consumed.Add(change.consumed, -sign);
  role.current_usage.free_capacity.Add(change.capacity, sign);
  RefreshUnmetGuarantees(role, &Role::current_usage);
}

void DepartureTracker::SetProjected(bool is_projected) {
  is_projected_ = is_projected;
  const int sign = is_projected ? 1 : -1;
  for (const auto& [usage, sum] : by_tenant_) usage->consumed.Add(sum, -sign);
  for (const auto& [role, sums] : by_role_) {
    role->current_usage.consumed.Add(sums.consumed, -sign);
    role->current_usage.free_capacity.Add(sums.capacity, sign);
    RefreshUnmetGuarantees(*role, &Role::current_usage);
  }
}

Amount DepartureTracker::GetDepartingUsage(const Role& role, NameIndex name) const {
  const auto found = by_role_.find(&role);
  return found != by_role_.end() ? found->second.consumed[name] : 0;
}

}  // namespace allot
