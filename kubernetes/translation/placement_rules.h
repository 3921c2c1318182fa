// A pod's constraints as placement rules, and a node as an agent.
//
// Labels and attributes that start with "_", which no Kubernetes label can, carry what the
// allocator has no concept of: namespaces, host ports, single-pod claims and cordoned nodes.
#pragma once

#include <allot/events.pb.h>

#include "kubernetes/cache/cluster_cache.h"

namespace allot::kubernetes {

inline constexpr size_t kMaxConstraintGroups = 4096;

class RuleTranslator {
 public:
  RuleTranslator(const PodInfo& pod, const NamespaceTable& namespaces);

  // What a running pod imposes on others: its labels and its required anti-affinity.
  // `exclusive_claims` are the keys of its ReadWriteOncePod claims.
  void AddTaskRules(const std::vector<std::string>& exclusive_claims,
                    v1::PlacementRules& rules) const;
  // The rest, which only a pending pod needs. `node_filter` holds its volumes' constraints.
  absl::Status AddAskRules(const std::vector<std::string>& exclusive_claims,
                           const ConstraintGroups& node_filter, v1::PlacementRules& rules) const;

 private:
  void AddAffinitySelector(JsonView term, v1::AllConstraints& group) const;
  v1::AffinityRule TranslateAffinityTerm(JsonView term, int64_t weight) const;
  void AddPodAffinity(v1::PlacementRules& rules) const;
  void AddSpread(const ConstraintGroups& node_affinity, v1::PlacementRules& rules) const;
  void AddHostPortRule(v1::PlacementRules& rules) const;

  const PodInfo& pod_;
  const NamespaceTable& namespaces_;
  const Json document_;
  const JsonView spec_;
};

// `node` has its info. Its resources include an attach limit for each of `limited_drivers`.
void TranslateNode(const Node& node, const absl::btree_set<std::string>& limited_drivers,
                   v1::AddAgent& agent);

// Amounts above limits::kMaxAmount are reduced to it.
void AddScalarResources(const Quantities& quantities,
                        google::protobuf::RepeatedPtrField<v1::Resource>& resources);

}  // namespace allot::kubernetes
