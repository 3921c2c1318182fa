// Converts flags to the server's types, and reports errors.
#pragma once

#include <absl/status/statusor.h>
#include <allot/endpoint.h>
#include <allot/events.h>

#include "cli/commands.h"

namespace allot::cli {

absl::StatusOr<MasterAddress> ToAddress(const AddressFlags& flags);
absl::StatusOr<Duration> FlagToDuration(absl::string_view flag, double seconds);

// Prints the error, and returns `exit_status`.
int ReportError(const absl::Status& error, int exit_status);

}  // namespace allot::cli
