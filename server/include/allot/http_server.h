// Read-only HTTP in front of a master.
#pragma once

#include <absl/status/statusor.h>
#include <allot/endpoint.h>

#include <memory>

namespace allot {

struct Master;  // <allot/master.h>

// Serves until it is destroyed, which waits for no client. Destroy it before the master's actor
// system, and not from one of its actors.
class HttpServer {
 public:
  virtual ~HttpServer() = default;
  // The bound port.
  virtual uint16_t port() const = 0;
};

struct HttpOptions {
  // Serves every path to every client that can reach the address, without authentication.
  bool is_public = false;
};

// Serves /metrics and /healthz to every client. /state, /explain and the status page are served
// only if `address` is on loopback, and only to this process's user and root. Fails if it cannot
// listen.
absl::StatusOr<std::unique_ptr<HttpServer>> StartHttpServer(const Master& master,
                                                            const HostPort& address,
                                                            const HttpOptions& options = {});

}  // namespace allot
