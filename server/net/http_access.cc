#include <absl/strings/match.h>

#include <boost/asio/ip/address.hpp>

#include "base/status.h"
#include "server/net/http_listener.h"

namespace allot {

absl::Status AuthorizeHttpClient(const HttpClient& client, const HttpRoute& route) {
  if (client.is_listener_on_loopback && client.host_header &&
      !IsLoopbackHostHeader(*client.host_header)) {
    return absl::PermissionDeniedError("the Host header must be localhost or a loopback address");
  }
  if (route.is_public || (client.is_listener_on_loopback && client.is_owner)) {
    return absl::OkStatus();
  }
  return MakeError(absl::StatusCode::kPermissionDenied, "this path is served only ",
                   client.is_listener_on_loopback ? "to the user who runs the master"
                                                  : "when HTTP listens on loopback",
                   "; --http-public serves it to every client");
}

bool IsLoopbackHostHeader(absl::string_view header) {
  // The port is ignored, because a tunnel may change it.
  absl::StatusOr<HostPort> parsed = ParseHostPort(header);
  if (!parsed.ok()) parsed = ParseHostPort(absl::StrCat(header, ":80"));
  if (!parsed.ok()) return false;
  boost::system::error_code error;
  return absl::EqualsIgnoreCase(parsed->host, "localhost") ||
         boost::asio::ip::make_address(parsed->host, error).is_loopback();
}

}  // namespace allot
