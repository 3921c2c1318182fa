// The server's end of jobs/transport.h.
#pragma once

#include <jobs/jobs.pb.h>

#include <functional>
#include <future>
#include <list>

#include "server/files.h"
#include "server/net/sockets.h"

namespace allot::jobs {

// The destructor waits for the requests in progress.
class JobSocket {
 public:
  // Runs on a thread for each connection, and may block.
  using Handler = std::function<absl::StatusOr<Response>(const Request&)>;

  absl::Status Listen(const std::string& path, Handler handler);

 private:
  void ServeConnection(const UniqueFd& connection) const;

  Handler handler_;
  std::list<std::future<void>> connections_;
  std::unique_ptr<UnixListener> listener_;
};

}  // namespace allot::jobs
