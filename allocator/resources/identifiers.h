// The validation functions that <allot/catalog.h> does not export.
#pragma once

#include <absl/status/status.h>

namespace allot {

absl::Status CheckLength(absl::string_view what, absl::string_view text);
// `what` names the counted items, as in "taints".
absl::Status CheckRuleCount(absl::string_view what, size_t count);
absl::Status CheckResourceName(absl::string_view name);

}  // namespace allot
