// What the job commands have in common.
#pragma once

#include <absl/status/statusor.h>
#include <jobs/jobs.pb.h>

#include "cli/commands.h"

namespace allot::cli {

absl::StatusOr<jobs::Response> CallJobService(const JobSocketFlags& flags,
                                              const jobs::Request& request);

// Fails unless each value is UTF-8, as protobuf's strings must be.
absl::Status CheckUtf8(std::initializer_list<absl::string_view> values);

// Prints the error, and returns the exit status for its code.
int ReportJobError(const absl::Status& error);

}  // namespace allot::cli
