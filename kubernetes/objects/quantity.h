// Kubernetes quantities, and their exact mapping to the allocator's amounts.
//
// An amount counts thousandths. For memory, ephemeral-storage and hugepages one thousandth is one
// byte, so their unit is kB. Other resources keep their unit.
#pragma once

#include <absl/numeric/int128.h>
#include <allot/resource_spec.h>

#include <map>

#include "kubernetes/api/json.h"

namespace allot::kubernetes {

// Thousandths of a Kubernetes unit, by resource name. Sums are exact, and are rounded only once.
using ResourceList = std::map<std::string, absl::int128, std::less<>>;

// Parses "500m", "1.5Gi" or "1e3" to thousandths, rounded up. Saturates at 10^24.
std::optional<absl::int128> ParseQuantity(absl::string_view text);
// Omits values that are not quantities.
ResourceList ParseResourceList(JsonView object);

bool IsMeasuredInBytes(absl::string_view resource_name);
// Rounds up as kube-scheduler does: cpu to thousandths, the rest to whole units. Saturates just
// above limits::kMaxSum.
Amount ToAllocatorAmount(absl::string_view resource_name, absl::int128 thousandths);
// Omits zeros.
Quantities ToAllocatorQuantities(const ResourceList& resources);

// With the largest suffix that is exact: "3Gi", "2G" or "1025".
std::string FormatBytes(int64_t byte_count);

}  // namespace allot::kubernetes
