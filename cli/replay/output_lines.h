// Formats the allocator's messages as replay output.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/strings/string_view.h>
#include <allot/protocol.pb.h>

#include "cli/commands.h"

namespace allot::cli {

using LineSink = absl::FunctionRef<void(absl::string_view)>;

// The `run` line, if `updates` is the result of a run.
void WriteSummary(const v1::Updates& updates, LineSink sink);
// The lines of all other effects, sorted.
void WriteEffects(const v1::Updates& updates, const ReplayFlags& flags, LineSink sink);
// For `show` and `explain`.
void WriteAnswer(const v1::Answer& answer, LineSink sink);

}  // namespace allot::cli
