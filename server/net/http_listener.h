// A read-only HTTP server with access control, deadlines and size limits. It has no routes of its
// own.
#pragma once

#include <absl/status/statusor.h>
#include <allot/http_server.h>
#include <allot/limits.h>

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace allot {

// Decoded query parameters, all valid UTF-8.
using HttpQuery = std::multimap<std::string, std::string>;
std::optional<std::string> GetQueryValue(const HttpQuery& query, const std::string& name);

struct HttpRoute {
  using Deadline = std::chrono::steady_clock::time_point;

  std::string content_type;
  // Returns the response body by the deadline. An error becomes an HTTP status with its message.
  std::function<absl::StatusOr<std::string>(const HttpQuery&, Deadline)> handler;
  // Each route has its own worker threads, so that a blocked route delays no other. With none, the
  // handler runs on the I/O thread and must not block.
  size_t thread_count = 0;
  // From the request's arrival to the handler's deadline.
  std::chrono::milliseconds timeout = limits::kMaxHttpHandlerTime;
  // Whether other local users and remote hosts may read it.
  bool is_public = false;
};
using HttpRoutes = std::map<std::string, HttpRoute>;  // by path

// Serves `routes` on `address`. Fails if it cannot listen.
absl::StatusOr<std::unique_ptr<HttpServer>> ServeHttp(const HostPort& address, HttpRoutes routes);

// What access control knows of a request.
struct HttpClient {
  bool is_listener_on_loopback = false;
  std::optional<std::string> host_header;
  bool is_owner = false;  // the master's user or root, who can also open its Unix socket
};
// kPermissionDenied, with the cause, unless `client` may read `route`.
absl::Status AuthorizeHttpClient(const HttpClient& client, const HttpRoute& route);

// Whether a Host header names this machine in a way that no DNS answer can change.
bool IsLoopbackHostHeader(absl::string_view header);

}  // namespace allot
