// policy.scn: scenario text with Kubernetes's resource names and quantities.
#pragma once

#include <allot/scenario.h>

namespace allot::kubernetes {

inline constexpr char kPolicyKey[] = "policy.scn";

// Takes `set`, `quota` and `weight` lines. The result always has options, which start from the
// defaults for Kubernetes. An error starts with "policy.scn:LINE: ".
absl::StatusOr<Scenario> ParsePolicy(absl::string_view text);

}  // namespace allot::kubernetes
