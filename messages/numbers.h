#pragma once

#include <allot/translate.h>

namespace allot {

// Like ToDuration(), but a time past limits::kMaxFilterTime is clamped, not refused.
absl::StatusOr<Duration> ToFilterTime(double seconds);

inline double ToDouble(Amount amount) { return static_cast<double>(amount) / kUnit; }

// The shortest text that parses back to `value`.
std::string FormatDouble(double value);

}  // namespace allot
