// The fields of a Node and of a Namespace that scheduling depends on.
#pragma once

#include "kubernetes/objects/labels.h"
#include "kubernetes/objects/quantity.h"

namespace allot::kubernetes {

struct NodeTaint {
  std::string key;
  std::string value;
  std::string effect;

  bool operator==(const NodeTaint&) const = default;
};

struct NodeInfo {
  Labels labels;
  std::vector<NodeTaint> taints;
  Quantities allocatable;
  bool is_unschedulable = false;

  bool operator==(const NodeInfo&) const = default;
};

struct NamespaceInfo {
  Labels labels;
  std::string role;  // its annotation, not yet validated, or its name
  bool is_preemptible = false;

  bool operator==(const NamespaceInfo&) const = default;
};

NodeInfo ParseNode(JsonView node);
NamespaceInfo ParseNamespace(JsonView object);

}  // namespace allot::kubernetes
