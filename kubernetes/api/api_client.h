// Concurrent requests to the API server, multiplexed on one HTTP/2 connection by one thread.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kubernetes/api/credentials.h"
#include "kubernetes/api/json.h"

namespace allot::kubernetes {

struct ApiRequest {
  const char* method = "GET";  // a PATCH is a strategic merge patch
  std::string path;            // with its query
  Json body;
  std::chrono::seconds timeout{65};  // the server's own is 60 s
  // For a watch: after status 200, gets each batch of complete lines, the first possibly empty.
  // Returning false ends the request, with status 200.
  std::function<bool(absl::string_view lines)> on_lines;
};

struct ApiResponse {
  int status = 0;    // 0 if no complete response arrived
  std::string body;  // with status 0, the transport error
  Clock::duration retry_after{};

  bool ok() const { return status >= 200 && status < 300; }
  // The server certainly did not apply the request, and a prompt retry would get the same response.
  bool IsRejected() const {
    return status >= 400 && status < 500 && status != 401 && status != 429;
  }
  bool IsBlockedByDisruptionBudget() const;
  // When to retry, after `failure_count` consecutive failures that end with this one.
  Clock::time_point GetRetryTime(int failure_count) const {
    return Clock::now() + std::max(retry_after, ComputeBackoff(failure_count));
  }
  // The status code and the server's message.
  std::string FormatError() const;
};

// Percent-encodes a query parameter's value.
std::string EscapeQueryValue(const std::string& value);

// Callbacks run only inside Poll(). Destroying the client aborts its requests without callbacks.
class ApiClient {
 public:
  using Callback = std::function<void(const ApiResponse&)>;

  explicit ApiClient(CredentialProvider& credential_provider);
  ~ApiClient();

  // Starts the request at once, and never retries it.
  void Send(ApiRequest request, Callback on_response);
  // Whether bulk writes may be sent: the pipeline is not full, and the server has not asked for a
  // pause or been unreachable just now. Watches and the Lease do not wait for it.
  bool HasCapacity() const;
  // Those in flight, not counting watches.
  size_t GetRequestCount() const;
  // Waits up to `timeout` for network activity, and runs the callbacks.
  void Poll(std::chrono::milliseconds timeout);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace allot::kubernetes
