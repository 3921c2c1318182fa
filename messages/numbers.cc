#include "messages/numbers.h"

#include <array>
#include <charconv>
#include <cmath>

#include "base/status.h"

namespace allot {

std::string FormatDouble(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

absl::StatusOr<Amount> ToAmount(double value) {
  if (value >= 0 && value <= ToDouble(limits::kMaxAmount)) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): verified by the next line
    const auto nearest = static_cast<Amount>(value * kUnit + 0.5);
    if (ToDouble(nearest) == value) return nearest;
  }
  // Rounds the shortest decimal form: the double nearest to 1.0005 is below it, and must round up.
  return ParseAmount(FormatDouble(value));
}

absl::StatusOr<Duration> ToDuration(double seconds) {
  if (std::isfinite(seconds) && seconds > ToSeconds(limits::kMaxTime)) {
    return OutOfRangeError(FormatDouble(seconds), " seconds is past the limit of ",
                           FormatAmount(limits::kMaxTime.count()));
  }
  ALLOT_ASSIGN_OR_RETURN(milliseconds, ToAmount(seconds));
  return Duration(milliseconds);
}

absl::StatusOr<Duration> ToFilterTime(double seconds) {
  if (std::isfinite(seconds) && seconds > ToSeconds(limits::kMaxFilterTime)) {
    return limits::kMaxFilterTime;
  }
  return ToDuration(seconds);
}

}  // namespace allot
