#include "jobs/transport.h"

#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

#include "base/status.h"
#include "server/files.h"

namespace allot::jobs {

void SetSocketTimeout(int fd, std::chrono::milliseconds timeout) {
  const timeval value = {timeout.count() / 1000, timeout.count() % 1000 * 1000};
  setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &value, sizeof value);
  setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &value, sizeof value);
}

absl::StatusOr<Response> CallJobService(const std::string& master_socket, const Request& request,
                                        std::chrono::milliseconds timeout) {
  const std::string path = GetJobSocketPath(master_socket);
  sockaddr_un address = {.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    return InvalidArgumentError("the socket path ", path, " is too long");
  }
  path.copy(address.sun_path, path.size());
  const UniqueFd connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  SetSocketTimeout(connection.get(), timeout);
  if (connect(connection.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    return absl::UnavailableError(
        absl::StrCat("no master can be reached at ", path, " (", std::strerror(errno), ")"));
  }
  namespace util = google::protobuf::util;
  std::string bytes;
  google::protobuf::io::StringOutputStream output(&bytes);
  util::SerializeDelimitedToZeroCopyStream(request, &output);
  google::protobuf::io::FileInputStream input(connection.get());
  Response response;
  if (send(connection.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes) ||
      !util::ParseDelimitedFromZeroCopyStream(&response, &input, nullptr)) {
    return absl::UnavailableError(absl::StrCat(
        "the master at ", path, " did not answer; it may or may not have applied the request"));
  }
  if (response.error_code() == 0) return response;
  return absl::Status(static_cast<absl::StatusCode>(response.error_code()),
                      response.error_message());
}

}  // namespace allot::jobs
