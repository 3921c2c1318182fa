#include "server/net/sockets.h"

#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <boost/asio/local/stream_protocol.hpp>
#include <filesystem>
#include <optional>

#include "base/status.h"
#include "server/files.h"
#include "server/net/acceptor.h"

namespace allot {
namespace {

using Unix = asio::local::stream_protocol;

absl::Status ListenError(absl::string_view address, const boost::system::system_error& error) {
  return FailedPreconditionError("cannot listen on ", address, ": ", error.code().message());
}

absl::Status SocketInUseError(const std::string& path) {
  return AlreadyExistsError("the socket ", path, " is in use");
}

absl::Status RemoveStaleSocket(const std::string& path) {
  struct stat entry{};
  if (lstat(path.c_str(), &entry) != 0) return absl::OkStatus();
  if (!S_ISSOCK(entry.st_mode)) return AlreadyExistsError(path, " exists, and is not a socket");
  // Asynchronous, because a blocking connect would hang on a listener whose backlog is full.
  asio::io_context context;
  Unix::socket probe(context);
  bool is_stale = false;
  probe.async_connect(
      path, [&](const ErrorCode& error) { is_stale = error == asio::error::connection_refused; });
  context.poll();
  if (!is_stale) return SocketInUseError(path);
  return unlink(path.c_str()) == 0 ? absl::OkStatus() : SystemError("remove", path);
}

class AsioUnixListener final : public UnixListener {
 public:
  AsioUnixListener(std::string path, UniqueFd lock)
      : path_(std::move(path)), lock_(std::move(lock)) {}
  ~AsioUnixListener() override { unlink(path_.c_str()); }

  absl::Status Listen(std::function<void(int)> on_accept) override try {
    Unix::acceptor acceptor(context_, Unix());
    SetCloseOnExec(acceptor.native_handle());
    acceptor.bind(path_);
    // No client can connect before listen(), so the umask leaves no window.
    if (chmod(path_.c_str(), S_IRUSR | S_IWUSR) != 0) return SystemError("set the mode of", path_);
    acceptor.listen();
    accept_loop_.emplace(context_, std::move(acceptor),
                         [on_accept = std::move(on_accept)](Unix::socket socket) {
                           socket.native_non_blocking(true);
                           on_accept(socket.release());
                         });
    return absl::OkStatus();
  } catch (const boost::system::system_error& error) {
    return ListenError(path_, error);
  }

 private:
  std::string path_;
  UniqueFd lock_;  // on PATH.lock, so that two starting masters cannot both replace the socket
  asio::io_context context_;
  std::optional<AcceptLoop<Unix>> accept_loop_;
};

}  // namespace

absl::StatusOr<Tcp::acceptor> ListenOnTcp(asio::io_context& context, const HostPort& address) try {
  const auto endpoints = Tcp::resolver(context).resolve(address.host, absl::StrCat(address.port),
                                                        Tcp::resolver::numeric_service);
  Tcp::acceptor acceptor(context, endpoints.begin()->endpoint());
  SetCloseOnExec(acceptor.native_handle());
  return acceptor;
} catch (const boost::system::system_error& error) {
  return ListenError(FormatHostPort(address), error);
}

absl::StatusOr<HostPort> ProbeTcpAddress(const HostPort& address) {
  asio::io_context context;
  ALLOT_ASSIGN_OR_RETURN(acceptor, ListenOnTcp(context, address));
  return HostPort{acceptor.local_endpoint().address().to_string(), address.port};
}

absl::StatusOr<std::unique_ptr<UnixListener>> UnixListener::Create(const std::string& path) {
  constexpr size_t kMaxPathBytes = sizeof(sockaddr_un::sun_path) - 1;
  if (path.empty() || path.size() > kMaxPathBytes) {
    return InvalidArgumentError("the socket path '", path, "' must have 1 to ", kMaxPathBytes,
                                " bytes");
  }
  ALLOT_RETURN_IF_ERROR(CreateDirectories(std::filesystem::path(path).parent_path()));
  absl::StatusOr<UniqueFd> lock = LockFile(path + ".lock");
  if (absl::IsAlreadyExists(lock.status())) return SocketInUseError(path);
  ALLOT_RETURN_IF_ERROR(lock.status());
  ALLOT_RETURN_IF_ERROR(RemoveStaleSocket(path));
  return std::make_unique<AsioUnixListener>(path, *std::move(lock));
}

}  // namespace allot
