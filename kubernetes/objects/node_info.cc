#include "kubernetes/objects/node_info.h"

#include <absl/strings/ascii.h>

#include "kubernetes/objects/pod_info.h"

namespace allot::kubernetes {

NodeInfo ParseNode(JsonView node) {
  NodeInfo info{
      .labels = ParseLabels(node["metadata"]["labels"]),
      .allocatable = ToAllocatorQuantities(ParseResourceList(node["status"]["allocatable"])),
      .is_unschedulable = node["spec"]["unschedulable"].AsBool()};
  for (const JsonView taint : node["spec"]["taints"].AsArray()) {
    info.taints.push_back(
        {taint["key"].AsString(), taint["value"].AsString(), taint["effect"].AsString()});
  }
  return info;
}

NamespaceInfo ParseNamespace(JsonView object) {
  const JsonView metadata = object["metadata"];
  const absl::string_view role =
      absl::StripAsciiWhitespace(metadata["annotations"]["allot/role"].AsStringView());
  return {.labels = ParseLabels(metadata["labels"]),
          .role = role.empty() ? metadata["name"].AsString() : std::string(role),
          .is_preemptible = IsMarkedPreemptible(metadata)};
}

}  // namespace allot::kubernetes
