#pragma once

namespace allot::cli {

// Sets up malloc for one short job of two actors. Call it before any thread starts.
void TuneMalloc();

}  // namespace allot::cli
