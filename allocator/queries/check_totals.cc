#include <absl/container/node_hash_map.h>

#include "allocator/queries/audit.h"
#include "base/status.h"

namespace allot {
namespace {

class TotalsChecker {
 public:
  TotalsChecker(const ClusterState& state, const QuotaTree& quota_tree, const Stores& stores)
      : state_(state), quota_tree_(quota_tree), stores_(stores) {}

  absl::Status Run() {
    state_.agents.ForEach([&](const Agent& agent) { AddAgent(agent); });
    for (const auto& framework : state_.frameworks.all()) AddFramework(*framework);
    std::vector<Role*> roles = state_.roles.ListRoles();
    roles.push_back(&state_.root());
    std::ranges::sort(roles, std::greater(), [](const Role* role) { return role->path->depth; });
    for (const Role* role : roles) CheckRoleTotals(*role);
    for (const auto& framework : state_.frameworks.all()) CheckFrameworkTotals(*framework);
    CheckVector(state_.sorter.total(), "the total", "the cluster");
    CheckVector(quota_tree_.all_guarantees(), "the sum of guarantees", "the cluster");
    Expect(
        counts_.offers == stores_.offers.size() && counts_.tasks == stores_.tasks.running_count() &&
            counts_.asks == stores_.pending.size() && counts_.filters == stores_.filters.size() &&
            counts_.loans == stores_.tasks.loan_count() &&
            counts_.victims == stores_.evictions.victims().size() &&
            counts_.held_agents == state_.agents.held_count(),
        "a count", "the cluster");
    return status_;
  }

 private:
  void Expect(bool condition, absl::string_view field, absl::string_view owner) {
    if (condition) return;
    status_.Update(absl::InternalError(absl::StrCat(field, " of ", owner, " is wrong")));
  }
  void CheckVector(const ResourceVector& actual, absl::string_view field, absl::string_view owner) {
    Expect(actual == expected_[&actual], field, owner);
  }
  void AddExpected(const ResourceVector& actual, const Resource& resource, int sign = 1) {
    expected_[&actual].At(resource.kind->name_index) += sign * resource.amount;
  }

  void AddAgent(const Agent& agent) {
    const auto [free, overcommitted] = ComputeFreeAndOvercommitted(agent);
    Expect(free == agent.free(), "the free capacity", agent.id);
    Expect(overcommitted.Without(Kind::kDiscrete) == agent.overcommitted.Without(Kind::kDiscrete),
           "the overcommitment", agent.id);
    for (const Resource& resource : agent.total()) AddCapacity(resource, agent);
    if (agent.is_usable()) {
      AddFreeCapacity(&Role::current_usage, free, 1);
      AddFreeCapacity(&Role::empty_cluster_usage, agent.total(), 1);
    }
    shared_sizes_.clear();
    for (const Allocation* offer : agent.offers) AddAllocation(*offer);
    for (const Task* task : agent.tasks) {
      AddAllocation(*task);
      counts_.loans += task->is_loan ? 1 : 0;
      counts_.victims += task->is_victim ? 1 : 0;
      Expect(task->membership->framework->tasks.Find(task->id) == task, "the framework", task->id);
    }
    bool is_held = false;
    for (const Assignment* nominated : agent.nominated_allocations) {
      AddAllocation(*nominated);
      AddFreeCapacity(&Role::empty_cluster_usage, nominated->resources, -1);
      is_held |= nominated->blocks_agent;
    }
    Expect(is_held == agent.is_held(), "the hold", agent.id);
    counts_.held_agents += is_held ? 1 : 0;
    counts_.offers += agent.offers.size();
    counts_.tasks += agent.tasks.size();
    for (const auto& [membership, filters] : agent.filters) {
      counts_.filters += filters.size();
      filter_counts_[membership->role] += filters.size();
    }
  }

  void AddCapacity(const Resource& resource, const Agent& agent) {
    if (!resource.kind->scalar()) return;
    AddExpected(state_.sorter.total(), resource);
    const Role* owner = state_.roles.Find(*resource.kind->owner);
    Expect(owner != nullptr, "a reservation's role", agent.id);
    if (resource.kind->Has(Kind::kReserved)) ++reservation_counts_[owner];
    for (const Role* role = owner; role != nullptr && role->parent() != nullptr;
         role = role->parent()) {
      AddExpected(role->reserved, resource);
      AddExpected(role->current_usage.consumed, resource);
      AddExpected(role->empty_cluster_usage.consumed, resource);
    }
  }

  void AddFreeCapacity(QuotaUsage Role::* view, const Resources& resources, int sign) {
    for (const Resource& resource : resources.Without(kExemptFromQuota | Kind::kVolume)) {
      const Role* owner = state_.roles.Find(*resource.kind->owner);
      if (owner != nullptr) AddExpected((owner->*view).free_capacity, resource, sign);
    }
  }

  void AddAllocation(const Allocation& allocation) {
    const RoleMembership& membership = *allocation.membership;
    Expect(!allocation.is_excluded, "an allocation", allocation.agent->id);
    if (allocation.is_nominated != allocation.is_departing) {
      for (const ShareNode* node = &membership; node != nullptr; node = node->parent()) {
        expected_[&node->projected_change].Add(SumScalars(allocation.resources, Kind::kShared),
                                               allocation.is_nominated ? 1 : -1);
      }
    }
    for (const Resource& resource : allocation.resources.Without(Kind::kDiscrete)) {
      if (resource.kind->counts_against_quota()) AddConsumed(allocation, resource);
      if (allocation.is_nominated) continue;
      const auto add_to = [&](const ResourceVector& sum) {
        Resource counted = resource;
        if (resource.kind->Has(Kind::kShared)) {
          Amount& largest = shared_sizes_[{&sum, resource.kind.get()}];
          counted.amount = SaturatingSubtract(resource.amount, largest);
          largest += counted.amount;
        }
        AddExpected(sum, counted);
      };
      for (const ShareNode* node = &membership; node != nullptr; node = node->parent()) {
        add_to(node->allocated);
      }
      add_to(membership.framework->allocated);
      for (const RefPtr<Tenant>& tenant : membership.framework->tenants) add_to(tenant->allocated);
    }
  }

  void AddConsumed(const Allocation& allocation, const Resource& resource) {
    for (const Role* role = allocation.membership->role; role != nullptr; role = role->parent()) {
      if (resource.kind->owner->Within(*role->path)) continue;
      AddExpected(role->current_usage.consumed, resource);
      if (allocation.is_nominated) AddExpected(role->empty_cluster_usage.consumed, resource);
    }
    for (const RefPtr<TenantUsage>& lowest : allocation.membership->tenant_usages) {
      for (const TenantUsage* usage = lowest.get(); usage != nullptr; usage = usage->parent.get()) {
        AddExpected(usage->consumed, resource);
        if (allocation.is_nominated) AddExpected(usage->nominated, resource);
      }
    }
  }

  void AddFramework(const Framework& framework) {
    for (const auto& task : framework.tasks) {
      if (!task->is_waiting()) continue;
      ++counts_.asks;
      const AskGroup& group = *task->group;
      Expect(group.asks.contains(task.get()), "the group", task->id);
      const ResourceVector& request = task->request().vector;
      expected_[&framework.pending].Add(request);
      for (const auto& tenant : framework.tenants) expected_[&tenant->pending].Add(request);
      for (const Role* role = task->membership->role; role != nullptr; role = role->parent()) {
        expected_[&role->pending].Add(request);
      }
      if (group.is_atomic || &group.head() == task.get()) expected_[&group.requested].Add(request);
    }
    for (const auto& gang : framework.gangs) {
      Expect(gang->live_count == std::ranges::count(gang->running, false, &Task::is_victim),
             "the live count", gang->id);
    }
    for (const auto& [name, membership] : framework.memberships) {
      ++membership_counts_[membership->role];
    }
  }

  // Its children must have been checked.
  void CheckRoleTotals(const Role& role) {
    const std::string owner = absl::StrCat("the role \"", role.path->key(), "\"");
    Expect(role.parent() == nullptr || IsReferenced(role), "the existence", owner);
    Expect(role.membership_count == membership_counts_[&role] &&
               role.reservation_count == reservation_counts_[&role] &&
               role.filter_count == filter_counts_[&role],
           "a count", owner);
    CheckVector(role.allocated, "the allocated sum", owner);
    CheckVector(role.own_memberships.allocated, "the own memberships' allocated sum", owner);
    CheckVector(role.projected_change, "the projected change", owner);
    CheckVector(role.reserved, "the reserved sum", owner);
    CheckVector(role.pending, "the pending sum", owner);
    expected_[&quota_tree_.all_guarantees()].Add(role.guarantees);
    for (QuotaUsage Role::* view : {&Role::current_usage, &Role::empty_cluster_usage}) {
      const QuotaUsage& usage = role.*view;
      CheckVector(usage.consumed, "the consumed sum", owner);
      CheckVector(usage.free_capacity, "the free capacity", owner);
      for (UnmetGuarantees QuotaUsage::* mode : {&QuotaUsage::strict, &QuotaUsage::lending}) {
        const UnmetGuarantees& unmet = usage.*mode;
        CheckVector(unmet.of_children, "the children's unmet guarantee", owner);
        if (role.parent() == nullptr) continue;
        const bool is_lent = mode == &QuotaUsage::lending && role.lend;
        Expect(unmet.own == (is_lent ? ResourceVector()
                                     : ComputeUnmetGuarantee(role, usage, unmet.of_children)),
               "the unmet guarantee", owner);
        expected_[&((role.parent()->*view).*mode).of_children].Add(unmet.own);
      }
    }
  }

  void CheckFrameworkTotals(const Framework& framework) {
    CheckVector(framework.allocated, "the allocated sum", framework.id);
    CheckVector(framework.pending, "the pending sum", framework.id);
    for (const RefPtr<Tenant>& tenant : framework.tenants) {
      CheckVector(tenant->allocated, "the allocated sum", tenant->id.name);
      CheckVector(tenant->pending, "the pending sum", tenant->id.name);
    }
    for (const auto& [role, membership] : framework.memberships) {
      Expect(membership->is_subscribed() || membership->running_task_count > 0, "a membership",
             framework.id);
      CheckVector(membership->allocated, "a membership's allocated sum", framework.id);
      for (const auto& group : membership->groups) {
        CheckVector(group->requested, "an ask group's request", framework.id);
      }
      for (const RefPtr<TenantUsage>& lowest : membership->tenant_usages) {
        for (const TenantUsage* usage = lowest.get(); usage != nullptr;
             usage = usage->parent.get()) {
          CheckVector(usage->consumed, "the consumed sum", usage->tenant->id.name);
          CheckVector(usage->nominated, "the nominated sum", usage->tenant->id.name);
        }
      }
    }
  }

  const ClusterState& state_;
  const QuotaTree& quota_tree_;
  const Stores& stores_;
  absl::Status status_;
  // By the address of the maintained sum.
  absl::node_hash_map<const ResourceVector*, ResourceVector> expected_;
  absl::flat_hash_map<std::pair<const ResourceVector*, const Kind*>, Amount> shared_sizes_;
  absl::flat_hash_map<const Role*, uint64_t> membership_counts_;
  absl::flat_hash_map<const Role*, uint64_t> reservation_counts_;
  absl::flat_hash_map<const Role*, uint64_t> filter_counts_;
  ClusterReport counts_;
};

}  // namespace

absl::Status CheckTotals(const ClusterState& state, const QuotaTree& quota_tree,
                         const Stores& stores) {
  return TotalsChecker(state, quota_tree, stores).Run();
}

}  // namespace allot
