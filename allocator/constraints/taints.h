#pragma once

#include <absl/status/status.h>
#include <allot/placement_rules.h>

#include <span>

namespace allot {

absl::Status CheckTaints(std::span<const Taint> taints);
absl::Status CheckTolerations(std::span<const Toleration> tolerations);

// Whether each taint that forbids placement matches a toleration in either list.
bool ToleratesAll(std::span<const Taint> taints, std::span<const Toleration> tolerations,
                  std::span<const Toleration> more_tolerations = {});
// Whether a kPreferNoSchedule taint matches no toleration in either list.
bool HasUntoleratedSoftTaint(std::span<const Taint> taints,
                             std::span<const Toleration> tolerations = {},
                             std::span<const Toleration> more_tolerations = {});

void AppendTolerationsToKey(std::string& key, std::span<const Toleration> tolerations);

}  // namespace allot
