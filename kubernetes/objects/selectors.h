// Label selectors and node selectors, as the allocator's constraints.
#pragma once

#include <allot/placement.pb.h>

#include "kubernetes/objects/labels.h"

namespace allot::kubernetes {

// Matches if it is empty, or if any one group does.
using ConstraintGroups = google::protobuf::RepeatedPtrField<v1::AllConstraints>;

inline constexpr char kNodeNameKey[] = "@id";

// The constraint key of a node label. The host name is not an attribute, so that nodes with
// otherwise equal labels share the allocator's caches.
std::string ToNodeKey(absl::string_view label);

void AddConstraint(absl::string_view key, v1::Constraint::Test test,
                   const std::vector<std::string>& values, v1::AllConstraints& group);
// Makes `group` match nothing.
void AddContradiction(v1::AllConstraints& group);

// Adds a metav1.LabelSelector. An absent one matches nothing, and an empty one everything.
void AddLabelSelector(JsonView selector, v1::AllConstraints& group);
// Adds a NodeSelectorTerm or a TopologySelectorTerm. An empty one matches nothing.
void AddNodeSelectorTerm(JsonView term, v1::AllConstraints& group);
ConstraintGroups ParseNodeSelectorTerms(JsonView terms);

// The conjunction, with `left.size() * right.size()` groups.
ConstraintGroups IntersectGroups(const ConstraintGroups& left, const ConstraintGroups& right);

// For the objects that the allocator does not know: namespaces and persistent volumes.
bool MatchesLabels(const v1::AllConstraints& group, const Labels& labels);
bool MatchesNode(const ConstraintGroups& groups, const std::string& name, const Labels& labels);

}  // namespace allot::kubernetes
