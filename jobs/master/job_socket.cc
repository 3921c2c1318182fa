#include "jobs/master/job_socket.h"

#include <fcntl.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/util/delimited_message_util.h>

#include "base/status.h"
#include "jobs/job_limits.h"
#include "jobs/transport.h"

namespace allot::jobs {

absl::Status JobSocket::Listen(const std::string& path, Handler handler) {
  handler_ = std::move(handler);
  ALLOT_ASSIGN_OR_RETURN(listener, UnixListener::Create(path));
  listener_ = std::move(listener);
  return listener_->Listen([this](int fd) {
    UniqueFd connection(fd);
    connections_.remove_if([](const std::future<void>& done) {
      return done.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    if (connections_.size() >= kMaxConnections) return;
    try {
      connections_.push_back(std::async(
          std::launch::async, [this](UniqueFd own) { ServeConnection(own); },
          std::move(connection)));
    } catch (const std::system_error&) {
      return;  // no thread is available, and the client sees the connection close
    }
  });
}

void JobSocket::ServeConnection(const UniqueFd& connection) const {
  namespace protobuf = google::protobuf;
  fcntl(connection.get(), F_SETFL, 0);  // blocking
  SetSocketTimeout(connection.get(), std::chrono::seconds(5));
  protobuf::io::FileInputStream stream(connection.get());
  protobuf::io::CodedInputStream input(&stream);
  input.SetTotalBytesLimit(kMaxSubmissionBytes + 16);
  Request request;
  if (!protobuf::util::ParseDelimitedFromCodedStream(&request, &input, nullptr)) return;
  absl::StatusOr<Response> response = handler_(request);
  if (!response.ok()) {
    const absl::Status error = response.status();
    response.emplace().set_error_code(static_cast<int>(error.code()));
    response->set_error_message(std::string(error.message()));
  }
  protobuf::util::SerializeDelimitedToFileDescriptor(*response, connection.get());
}

}  // namespace allot::jobs
