#include "allocator/model/cluster_state.h"

#include "base/spelling.h"
#include "base/status.h"

namespace allot {

absl::StatusOr<Agent*> ClusterState::FindAgent(absl::string_view id) const {
  if (Agent* agent = agents.Find(id)) return agent;
  ALLOT_RETURN_IF_ERROR(CheckId("agent id", id));
  return NotFoundError("there is no agent ", Quoted(id));
}

absl::StatusOr<Framework*> ClusterState::FindFramework(absl::string_view id) const {
  if (Framework* framework = frameworks.Find(id)) return framework;
  ALLOT_RETURN_IF_ERROR(CheckId("framework id", id));
  return NotFoundError("there is no framework ", Quoted(id));
}

absl::StatusOr<Task*> ClusterState::FindTask(absl::string_view framework,
                                             absl::string_view task) const {
  ALLOT_ASSIGN_OR_RETURN(owner, FindFramework(framework));
  if (Task* found = owner->tasks.Find(task)) return found;
  ALLOT_RETURN_IF_ERROR(CheckId("task id", task));
  return NotFoundError("the framework ", Quoted(framework), " has no task ", Quoted(task));
}

const ResourceName* ClusterState::FindIntendedName(const ResourceName& name) const {
  constexpr std::array<absl::string_view, 5> kStandardNames = {"cpus", "gpus", "mem", "disk",
                                                               "ports"};
  const auto is_on_agents = [&](const ResourceName& other) {
    return sorter.total()[other.index()] > 0 || other.discrete_kinds > 0;
  };
  if (is_on_agents(name) || std::ranges::count(kStandardNames, name.key()) > 0) return nullptr;
  for (const ResourceName* other : catalog.names().All()) {
    if (is_on_agents(*other) && IsMisspelling(name.key(), other->key())) return other;
  }
  return nullptr;
}

absl::StatusOr<RoleMembership*> FindSubscription(const Framework& framework,
                                                 absl::string_view role) {
  RoleMembership* membership = FrameworkTable::FindMembership(framework, role);
  if (membership != nullptr && membership->is_subscribed()) return membership;
  ALLOT_RETURN_IF_ERROR(CheckRole(role));
  return FailedPreconditionError("the framework ", Quoted(framework.id), " is not subscribed to ",
                                 Quoted(role));
}

}  // namespace allot
