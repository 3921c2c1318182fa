// The job socket: on each connection a client writes one Request, and reads one Response.
#pragma once

#include <absl/status/statusor.h>
#include <jobs/jobs.pb.h>

#include <chrono>
#include <string>

namespace allot::jobs {

inline std::string GetJobSocketPath(const std::string& master_socket) {
  return master_socket + ".jobs";
}

inline double GetUnixTime() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

// Makes each blocking read and write of the socket fail after `timeout`.
void SetSocketTimeout(int fd, std::chrono::milliseconds timeout);

// kUnavailable if no master answers; otherwise the error of the Response, if it has one.
absl::StatusOr<Response> CallJobService(const std::string& master_socket, const Request& request,
                                        std::chrono::milliseconds timeout);

}  // namespace allot::jobs
