// Monotonic time, RFC 3339 timestamps and retry delays.
#pragma once

#include <absl/time/clock.h>

#include <algorithm>
#include <chrono>
#include <string>

namespace allot::kubernetes {

using Clock = std::chrono::steady_clock;

// `time` with the precision of a metav1.Time.
inline std::string FormatTimestamp(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

// Exponential backoff from 0.2 s to 12.8 s, after `failure_count` >= 1 consecutive failures.
inline Clock::duration ComputeBackoff(int failure_count) {
  return std::chrono::milliseconds(100 << std::min(failure_count, 7));
}

}  // namespace allot::kubernetes
