// Where a master listens, and the files that secure it.
#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include <cstdint>
#include <optional>
#include <string>

namespace allot {

struct HostPort {
  std::string host;   // a name or an address, without brackets
  uint16_t port = 0;  // to a server, 0 means any free one
};

// "example.org:7070" or "[::1]:7070". kInvalidArgument otherwise.
absl::StatusOr<HostPort> ParseHostPort(absl::string_view text);
std::string FormatHostPort(const HostPort& address);

// Paths of PEM files.
struct TlsFiles {
  std::string ca;    // the authority that the other side's certificate must come from
  std::string cert;  // this side's certificate, then any intermediate ones
  std::string key;   // unencrypted
};

// A TCP port always has mutual TLS.
struct TlsEndpoint {
  HostPort address;
  TlsFiles files;
};

// $XDG_RUNTIME_DIR/allot.sock or, without that variable, allot.sock in DefaultStateFolder().
std::string DefaultSocketPath();
// $XDG_STATE_HOME/allot, or ~/.local/state/allot.
std::string DefaultStateFolder();

// How a client reaches a master.
struct MasterAddress {
  std::string socket = DefaultSocketPath();
  std::optional<TlsEndpoint> tls;  // instead of the socket
};

}  // namespace allot
