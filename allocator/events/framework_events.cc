#include "allocator/events/framework_events.h"

namespace allot {

absl::StatusOr<FrameworkEvents::Subscriptions> FrameworkEvents::CheckSubscriptions(
    const FrameworkSpec& spec) {
  Subscriptions checked;
  for (const Subscription& subscription : spec.roles) {
    ALLOT_ASSIGN_OR_RETURN(role, state_.catalog.InternRole(subscription.role));
    ALLOT_ASSIGN_OR_RETURN(selector, state_.selectors.Intern(subscription, spec));
    if (checked.contains(subscription.role)) {
      return InvalidArgumentError("the role ", Quoted(subscription.role), " is given twice");
    }
    checked[subscription.role] = {role, selector, subscription.suppressed};
  }
  return checked;
}

void FrameworkEvents::Subscribe(Framework& framework, const CheckedSubscription& subscription) {
  RoleMembership& membership =
      state_.frameworks.GetOrCreateMembership(framework, subscription.role);
  if (membership.is_suppressed() && !subscription.is_suppressed) stores_.filters.Clear(membership);
  if (membership.selector() != subscription.selector) stores_.nominations.RemoveAllOf(membership);
  state_.frameworks.SetSelector(membership, subscription.selector);
  state_.frameworks.SetSuppressed(membership, subscription.is_suppressed);
  stores_.pending.UpdateGroups(membership);
}

void FrameworkEvents::Unsubscribe(RoleMembership& membership) {
  stores_.offers.RescindAllOf(membership);
  stores_.filters.Clear(membership);
  while (!membership.groups.empty()) stores_.tasks.End(membership.groups.back().head());
  state_.frameworks.SetSelector(membership, {});
  state_.frameworks.RemoveIfUnused(membership);
}

// New roles are added first, so that a common ancestor keeps its allocation count.
void FrameworkEvents::SetSubscriptions(Framework& framework, const Subscriptions& subscriptions) {
  for (const auto& [role, subscription] : subscriptions) Subscribe(framework, subscription);
  for (RoleMembership* membership : ListSubscribedMemberships(framework)) {
    if (!subscriptions.contains(membership->role->path->key())) Unsubscribe(*membership);
  }
}

absl::Status FrameworkEvents::Add(const FrameworkSpec& spec, bool is_active) {
  ALLOT_RETURN_IF_ERROR(CheckId("framework id", spec.id));
  if (state_.frameworks.Find(spec.id) != nullptr) {
    return AlreadyExistsError("there is a framework ", Quoted(spec.id), " already");
  }
  for (const TenantId& tenant : ListTenants(spec)) {
    ALLOT_RETURN_IF_ERROR(CheckId("user or group", tenant.name));
  }
  ALLOT_ASSIGN_OR_RETURN(subscriptions, CheckSubscriptions(spec));
  Framework& framework = state_.frameworks.Add(spec, is_active);
  framework.runtime_history = state_.runtimes.GetHistory(spec.id, spec.user);
  SetSubscriptions(framework, subscriptions);
  return absl::OkStatus();
}

absl::Status FrameworkEvents::Update(const FrameworkSpec& spec) {
  ALLOT_ASSIGN_OR_RETURN(framework, state_.FindFramework(spec.id));
  if (!std::ranges::equal(ListTenants(spec), framework->tenants, {}, {},
                          [](const RefPtr<Tenant>& tenant) { return tenant->id; })) {
    return FailedPreconditionError("the user and group of the framework ", Quoted(spec.id),
                                   " cannot change");
  }
  ALLOT_ASSIGN_OR_RETURN(subscriptions, CheckSubscriptions(spec));
  state_.frameworks.SetCapabilities(*framework, spec.can);
  SetSubscriptions(*framework, subscriptions);
  stores_.maintenance.ClearFilters(*framework);
  return absl::OkStatus();
}

absl::Status FrameworkEvents::SetActive(absl::string_view id, bool is_active) {
  ALLOT_ASSIGN_OR_RETURN(framework, state_.FindFramework(id));
  state_.frameworks.SetActive(*framework, is_active);
  for (RoleMembership* membership : ListSubscribedMemberships(*framework)) {
    if (!is_active) {
      stores_.offers.RescindAllOf(*membership);
      stores_.filters.Clear(*membership);
      stores_.nominations.RemoveAllOf(*membership);
    }
    stores_.pending.UpdateGroups(*membership);
  }
  if (is_active) {
    stores_.maintenance.MarkAllDirty();
  } else {
    stores_.maintenance.WithdrawInverseOffers(*framework);
  }
  return absl::OkStatus();
}

absl::Status FrameworkEvents::Remove(absl::string_view id) {
  ALLOT_ASSIGN_OR_RETURN(framework, state_.FindFramework(id));
  SetSubscriptions(*framework, {});
  stores_.tasks.EndAll(*framework);
  stores_.maintenance.RemoveFramework(*framework);
  state_.runtimes.Retain(framework->runtime_history);
  state_.frameworks.Remove(*framework);
  return absl::OkStatus();
}

absl::Status FrameworkEvents::SetSuppressed(absl::string_view id,
                                            std::span<const std::string> roles,
                                            bool is_suppressed) {
  ALLOT_ASSIGN_OR_RETURN(framework, state_.FindFramework(id));
  std::vector<RoleMembership*> memberships;
  if (roles.empty()) memberships = ListSubscribedMemberships(*framework);
  for (const std::string& role : roles) {
    ALLOT_ASSIGN_OR_RETURN(membership, FindSubscription(*framework, role));
    memberships.push_back(membership);
  }
  for (RoleMembership* membership : memberships) {
    if (!is_suppressed) stores_.filters.Clear(*membership);
    state_.frameworks.SetSuppressed(*membership, is_suppressed);
  }
  if (!is_suppressed) stores_.maintenance.ClearFilters(*framework);
  return absl::OkStatus();
}

}  // namespace allot
