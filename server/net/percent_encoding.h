// Percent-encoding of URI components.
#pragma once

#include <absl/strings/string_view.h>

#include <string>

namespace allot {

// Escapes all but the unreserved characters, so the result is valid as a query value or a path.
std::string PercentEncode(absl::string_view text);
// Returns `text` unchanged if it contains an invalid escape.
std::string PercentDecode(absl::string_view text);

}  // namespace allot
