// The allocator's time types. The allocator reads no clock: its caller supplies the time.
#pragma once

#include <chrono>

namespace allot {

using Duration = std::chrono::milliseconds;
// The time since the allocator was created.
using Time = std::chrono::milliseconds;

// A deadline that is never reached.
inline constexpr Time kNever = Time::max();

}  // namespace allot
