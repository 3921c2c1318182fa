// The role of a pod, and its ids in the allocator.
//
// Each role has one framework of the same name, so that priorities compare across the namespaces of
// a role. Other schedulers' pods count in their role too, under a second framework, which keeps
// preemption by priority away from them.
#pragma once

#include "kubernetes/cache/cluster_cache.h"

namespace allot::kubernetes {

struct RoleChoice {
  std::string role;  // always valid
  // Why `role` is not the one that was asked for. A pending pod waits; a bound one is charged to
  // `role`.
  std::string error;
};

// `namespace_info` is null if the namespace is not known.
RoleChoice ChooseRole(const PodInfo& pod, const NamespaceInfo* namespace_info);

std::string GetFrameworkId(const Pod& pod, const std::string& role);
// The pod's name if its namespace is the framework's id, and otherwise its key.
std::string GetTaskId(const Pod& pod, const std::string& framework);
// The inverse of GetTaskId().
std::string GetPodKey(const std::string& framework, const std::string& task);

}  // namespace allot::kubernetes
