// Identifies the user at the other end of a loopback TCP connection.
#pragma once

#include <sys/types.h>

#include <optional>

#include "server/net/acceptor.h"

namespace allot {

// Returns the owner of the peer's socket, from the kernel's sock_diag(7) interface. Returns nullopt
// if that socket is closed, or is not in this network namespace.
std::optional<uid_t> GetPeerUserId(const Tcp::socket& socket);

}  // namespace allot
