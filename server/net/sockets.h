// The sockets of the gRPC server. Each error names the address and the cause.
#pragma once

#include <absl/status/statusor.h>
#include <allot/endpoint.h>

#include <functional>
#include <memory>
#include <string>

namespace allot {

// Checks that `address` can be listened on, and returns it with a numeric host.
absl::StatusOr<HostPort> ProbeTcpAddress(const HostPort& address);

// Owns a Unix socket path exclusively. The destructor removes the socket file.
class UnixListener {
 public:
  // Removes a stale socket. kAlreadyExists if a process listens at `path`, or it is not a socket.
  static absl::StatusOr<std::unique_ptr<UnixListener>> Create(const std::string& path);
  virtual ~UnixListener() = default;

  // Listens with mode 0600. `on_accept` runs on the listener's thread, and takes ownership of a
  // non-blocking file descriptor.
  virtual absl::Status Listen(std::function<void(int fd)> on_accept) = 0;
};

}  // namespace allot
