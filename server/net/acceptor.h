// Listening sockets. Include it only inside server/net/, because Asio is slow to compile.
#pragma once

#include <absl/status/statusor.h>
#include <allot/endpoint.h>
#include <fcntl.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <thread>

namespace allot {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using ErrorCode = boost::system::error_code;

// Asio leaves its sockets open across exec().
inline void SetCloseOnExec(int fd) { fcntl(fd, F_SETFD, FD_CLOEXEC); }

// Listens on the first address of `address.host`. The error names the address and the cause.
absl::StatusOr<Tcp::acceptor> ListenOnTcp(asio::io_context& context, const HostPort& address);

// Runs `context` on a new thread, and passes each accepted connection to `on_accept` on that
// thread. Connections stay in the kernel's backlog while `has_capacity` returns false.
template <class Protocol>
class AcceptLoop {
 public:
  using Socket = typename Protocol::socket;

  AcceptLoop(
      asio::io_context& context, typename Protocol::acceptor acceptor,
      std::function<void(Socket)> on_accept,
      std::function<bool()> has_capacity = [] { return true; })
      : context_(context),
        acceptor_(std::move(acceptor)),
        retry_timer_(context),
        on_accept_(std::move(on_accept)),
        has_capacity_(std::move(has_capacity)),
        thread_([this] {
          AcceptNext();
          context_.run();
        }) {}

  ~AcceptLoop() {
    context_.stop();
    thread_.join();
  }

 private:
  void AcceptNext() {
    if (!has_capacity_()) return ScheduleRetry();
    acceptor_.async_accept([this](const ErrorCode& error, Socket socket) {
      // Without a free file descriptor, an immediate retry would spin.
      if (error) return ScheduleRetry();
      SetCloseOnExec(socket.native_handle());
      on_accept_(std::move(socket));
      AcceptNext();
    });
  }

  void ScheduleRetry() {
    retry_timer_.expires_after(std::chrono::milliseconds(20));
    retry_timer_.async_wait([this](const ErrorCode&) { AcceptNext(); });
  }

  asio::io_context& context_;
  typename Protocol::acceptor acceptor_;
  asio::steady_timer retry_timer_;
  std::function<void(Socket)> on_accept_;
  std::function<bool()> has_capacity_;
  std::thread thread_;
};

}  // namespace allot
