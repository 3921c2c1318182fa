#pragma once

#include <allot/resource_spec.h>

namespace allot {

// Removes the leading decimal digits from `text`, and returns them.
absl::string_view ConsumeDigits(absl::string_view& text);

// Like ParseAmount(), and accepts the units of the resource `name`: Ki to Ti for mem and disk,
// which are counted in MiB, and m (thousandths) for any other.
absl::StatusOr<Amount> ParseResourceAmount(absl::string_view name, absl::string_view text);

}  // namespace allot
