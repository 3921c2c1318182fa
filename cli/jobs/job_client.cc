#include "cli/jobs/job_client.h"

#include <allot/catalog.h>
#include <allot/endpoint.h>

#include <iostream>

#include "base/status.h"
#include "jobs/transport.h"
#include "messages/utf8.h"

namespace allot::cli {

absl::StatusOr<jobs::Response> CallJobService(const JobSocketFlags& flags,
                                              const jobs::Request& request) {
  return jobs::CallJobService(flags.socket.empty() ? DefaultSocketPath() : flags.socket, request,
                              std::chrono::seconds(60));
}

absl::Status CheckUtf8(std::initializer_list<absl::string_view> values) {
  for (const absl::string_view value : values) {
    if (!IsUtf8(value)) return InvalidArgumentError(Quoted(value), " is not valid UTF-8");
  }
  return absl::OkStatus();
}

int ReportJobError(const absl::Status& error) {
  std::cerr << "allot: " << error.message() << "\n";
  if (absl::IsUnavailable(error)) return kNoAnswer;
  return absl::IsInvalidArgument(error) ? kBadInput : kRefused;
}

}  // namespace allot::cli
