#include "kubernetes/translation/roles.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <allot/catalog.h>

namespace allot::kubernetes {
namespace {

absl::Status CheckNamedRole(const std::string& role) {
  return role == "*" ? absl::InvalidArgumentError("the role may not be \"*\"") : CheckRole(role);
}

}  // namespace

RoleChoice ChooseRole(const PodInfo& pod, const NamespaceInfo* namespace_info) {
  if (namespace_info == nullptr) return {pod.namespace_name};
  const std::string& parent = namespace_info->role;
  if (const absl::Status status = CheckNamedRole(parent); !status.ok()) {
    return {pod.namespace_name,
            absl::StrCat("The annotation allot/role of the namespace ", pod.namespace_name,
                         " is invalid: ", status.message(), ".")};
  }
  const absl::string_view path = absl::StripPrefix(pod.queue, "root.");
  // "default" is what operators write when no queue was chosen.
  if (path.empty() || path == "default") return {parent};
  const std::string role = absl::StrReplaceAll(path, {{".", "/"}});
  if (!absl::StartsWith(role + "/", parent + "/")) {
    return {parent, absl::StrCat("The queue ", Quoted(pod.queue), " is not at or below ", parent,
                                 ", the role of the namespace ", pod.namespace_name, ".")};
  }
  if (const absl::Status status = CheckNamedRole(role); !status.ok()) {
    return {parent, absl::StrCat("The queue is invalid: ", status.message(), ".")};
  }
  return {role};
}

std::string GetFrameworkId(const Pod& pod, const std::string& role) {
  return pod.is_managed ? role : "others:" + role;
}

std::string GetTaskId(const Pod& pod, const std::string& framework) {
  const bool is_implied =
      pod.info.namespace_name == framework && !absl::StrContains(pod.info.name, '/');
  return is_implied ? pod.info.name : pod.key;
}

std::string GetPodKey(const std::string& framework, const std::string& task) {
  return absl::StrContains(task, '/') ? task : framework + "/" + task;
}

}  // namespace allot::kubernetes
