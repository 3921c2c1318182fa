#include "server/net/http_listener.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <limits>

#include "base/status.h"
#include "messages/utf8.h"
#include "server/net/acceptor.h"
#include "server/net/peer_user.h"
#include "server/net/percent_encoding.h"

namespace allot {
namespace {

namespace http = boost::beast::http;

http::status ToHttpStatus(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kOutOfRange:
      return http::status::bad_request;
    case absl::StatusCode::kPermissionDenied:
      return http::status::forbidden;
    case absl::StatusCode::kNotFound:
      return http::status::not_found;
    default:
      return http::status::service_unavailable;
  }
}

absl::StatusOr<HttpQuery> ParseQuery(absl::string_view text) {
  HttpQuery query;
  const std::string with_spaces = absl::StrReplaceAll(text, {{"+", " "}});
  for (const absl::string_view parameter : absl::StrSplit(with_spaces, '&', absl::SkipEmpty())) {
    const std::pair<absl::string_view, absl::string_view> encoded =
        absl::StrSplit(parameter, absl::MaxSplits('=', 1));
    const auto& [name, value] =
        *query.emplace(PercentDecode(encoded.first), PercentDecode(encoded.second));
    if (!IsUtf8(name) || !IsUtf8(value)) {
      return InvalidArgumentError("the query parameter ", PercentEncode(name),
                                  " is not valid UTF-8");
    }
  }
  return query;
}

// Counts one user of a limited resource for as long as it lives.
class ScopedCount {
 public:
  explicit ScopedCount(std::atomic<size_t>& count) : count_(count) { ++count_; }
  ScopedCount(const ScopedCount&) = delete;
  ~ScopedCount() { --count_; }

 private:
  std::atomic<size_t>& count_;
};

struct RouteState {
  HttpRoute route;
  std::atomic<size_t> request_count = 0;  // queued, running or being written
  std::optional<asio::thread_pool> workers;
};

// The state that all connections of a listener share.
struct ListenerState {
  std::map<std::string, RouteState> routes;
  std::atomic<size_t> connection_count = 0;
  bool is_loopback = false;
};

// Serves one request, and closes. Everything but the route's handler runs on the I/O thread.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(Tcp::socket socket, ListenerState& listener)
      : listener_(listener),
        connection_count_(listener.connection_count),
        socket_(std::move(socket)),
        timer_(socket_.get_executor()) {}

  void ReadRequest() {
    parser_.header_limit(limits::kMaxHttpRequestBytes);
    parser_.body_limit(std::numeric_limits<uint64_t>::max());  // no body is read
    SetTimeout(limits::kMaxHttpRequestTime);
    http::async_read_header(socket_, buffer_, parser_,
                            std::bind_front(&HttpConnection::OnRequestRead, shared_from_this()));
  }

 private:
  void OnRequestRead(const ErrorCode& error, size_t byte_count) {
    if (error && !parser_.got_some()) return;
    if (error || byte_count > limits::kMaxHttpRequestBytes) {
      return WriteError(InvalidArgumentError("expected an HTTP request of at most ",
                                             limits::kMaxHttpRequestBytes, " bytes within ",
                                             limits::kMaxHttpRequestTime.count(), " s"));
    }
    const http::verb method = parser_.get().method();
    if (method != http::verb::get && method != http::verb::head) {
      response_.set(http::field::allow, "GET, HEAD");
      WriteError(http::status::method_not_allowed, "HTTP is read-only here: use GET");
    } else if (!parser_.is_done()) {
      WriteError(http::status::payload_too_large, "a request may not have a body");
    } else if (const absl::Status status = DispatchRequest(); !status.ok()) {
      WriteError(status);
    }
  }

  absl::Status DispatchRequest() {
    const std::pair<std::string, std::string> target =
        absl::StrSplit(std::string(parser_.get().target()), absl::MaxSplits('?', 1));
    const auto found = listener_.routes.find(PercentDecode(target.first));
    if (found == listener_.routes.end()) return NotFoundError("no such page");
    RouteState& state = found->second;
    ALLOT_RETURN_IF_ERROR(AuthorizeHttpClient(IdentifyClient(), state.route));
    ALLOT_ASSIGN_OR_RETURN(query, ParseQuery(target.second));
    if (state.request_count >= limits::kMaxHttpPathRequests) {
      return MakeError(absl::StatusCode::kUnavailable, found->first, " is at the limit of ",
                       limits::kMaxHttpPathRequests, " concurrent requests");
    }
    request_count_.emplace(state.request_count);

    auto job = [self = shared_from_this(), &route = state.route, query = std::move(query),
                deadline = std::chrono::steady_clock::now() + state.route.timeout]() mutable {
      const auto executor = self->socket_.get_executor();
      asio::post(executor,
                 [self = std::move(self), &route, body = route.handler(query, deadline)]() mutable {
                   if (!body.ok()) return self->WriteError(body.status());
                   self->WriteResponse(http::status::ok, route.content_type, *std::move(body));
                 });
    };
    state.workers ? asio::post(*state.workers, std::move(job)) : job();
    return absl::OkStatus();
  }

  HttpClient IdentifyClient() const {
    HttpClient client{.is_listener_on_loopback = listener_.is_loopback};
    if (const auto host = parser_.get().find(http::field::host); host != parser_.get().end()) {
      client.host_header = std::string(host->value());
    }
    const std::optional<uid_t> user_id = GetPeerUserId(socket_);
    client.is_owner = user_id == geteuid() || user_id == 0U;
    return client;
  }

  void WriteError(const absl::Status& status) {
    WriteError(ToHttpStatus(status.code()), status.message());
  }

  void WriteError(http::status status, absl::string_view message) {
    WriteResponse(status, "text/plain; charset=utf-8", absl::StrCat(message, "\n"));
  }

  void WriteResponse(http::status status, const std::string& content_type, std::string body) {
    response_.result(status);
    response_.keep_alive(false);
    response_.set(http::field::content_type, content_type);
    response_.set(http::field::cache_control, "no-store");
    response_.set("X-Content-Type-Options", "nosniff");
    response_.set("Content-Security-Policy",
                  "default-src 'none'; script-src 'self'; style-src 'self'; "
                  "connect-src 'self'; img-src data:; frame-ancestors 'none'");
    response_.content_length(body.size());
    if (parser_.get().method() != http::verb::head) response_.body() = std::move(body);
    SetTimeout(limits::kMaxHttpResponseTime);
    http::async_write(socket_, response_,
                      std::bind_front(&HttpConnection::OnResponseWritten, shared_from_this()));
  }

  void OnResponseWritten(ErrorCode error, size_t /*byte_count*/) {
    if (error) return;
    response_.body() = std::string();
    response_.body().shrink_to_fit();
    request_count_.reset();
    error = socket_.shutdown(Tcp::socket::shutdown_send, error);
    SetTimeout(limits::kMaxHttpRequestTime);
    DiscardInput(error, 0);
  }

  // Closing a socket with unread input resets the connection, and the client may lose the response.
  void DiscardInput(const ErrorCode& error, size_t /*byte_count*/) {
    if (error || IsPastDeadline()) return;
    socket_.async_read_some(asio::buffer(discard_buffer_),
                            std::bind_front(&HttpConnection::DiscardInput, shared_from_this()));
  }

  void SetTimeout(std::chrono::milliseconds timeout) {
    io_deadline_ = std::chrono::steady_clock::now() + timeout;
    timer_.expires_at(io_deadline_);
    CancelIoAtExpiry();
  }

  bool IsPastDeadline() const { return std::chrono::steady_clock::now() >= io_deadline_; }

  // Repeats, because a cancellation misses a composed operation that is between two of its steps.
  void CancelIoAtExpiry() {
    timer_.async_wait([weak_self = weak_from_this()](ErrorCode error) {
      const auto self = weak_self.lock();
      if (error || !self || !self->IsPastDeadline()) return;
      if (self->socket_.cancel(error)) return;
      self->timer_.expires_after(std::chrono::milliseconds(100));
      self->CancelIoAtExpiry();
    });
  }

  ListenerState& listener_;
  ScopedCount connection_count_;
  std::optional<ScopedCount> request_count_;
  Tcp::socket socket_;
  asio::steady_timer timer_;
  std::chrono::steady_clock::time_point io_deadline_;
  boost::beast::flat_buffer buffer_{limits::kMaxHttpRequestBytes};
  http::request_parser<http::empty_body> parser_;
  http::response<http::string_body> response_;
  std::array<char, 4096> discard_buffer_{};
};

class HttpListener final : public HttpServer {
 public:
  explicit HttpListener(HttpRoutes routes) {
    for (auto& [path, route] : routes) {
      RouteState& state = state_.routes[path];
      if (route.thread_count > 0) state.workers.emplace(route.thread_count);
      state.route = std::move(route);
    }
  }

  // The workers' queues hold connections, whose sockets must be destroyed before `context_`.
  ~HttpListener() override {
    accept_loop_.reset();
    for (auto& [path, state] : state_.routes) state.workers.reset();
  }

  uint16_t port() const override { return port_; }

  absl::Status Listen(const HostPort& address) {
    ALLOT_ASSIGN_OR_RETURN(acceptor, ListenOnTcp(context_, address));
    port_ = acceptor.local_endpoint().port();
    state_.is_loopback = acceptor.local_endpoint().address().is_loopback();
    accept_loop_.emplace(
        context_, std::move(acceptor),
        [this](Tcp::socket socket) {
          std::make_shared<HttpConnection>(std::move(socket), state_)->ReadRequest();
        },
        [this] { return state_.connection_count < limits::kMaxHttpConnections; });
    return absl::OkStatus();
  }

 private:
  ListenerState state_;
  uint16_t port_ = 0;
  asio::io_context context_;
  std::optional<AcceptLoop<Tcp>> accept_loop_;
};

}  // namespace

std::optional<std::string> GetQueryValue(const HttpQuery& query, const std::string& name) {
  const auto [first, last] = query.equal_range(name);
  return first == last ? std::nullopt : std::optional(first->second);
}

absl::StatusOr<std::unique_ptr<HttpServer>> ServeHttp(const HostPort& address, HttpRoutes routes) {
  auto listener = std::make_unique<HttpListener>(std::move(routes));
  ALLOT_RETURN_IF_ERROR(listener->Listen(address));
  return listener;
}

}  // namespace allot
