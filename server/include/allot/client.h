// Clients for a master in another process.
#pragma once

#include <absl/status/statusor.h>
#include <allot/endpoint.h>
#include <allot/protocol.pb.h>

#include <caf/fwd.hpp>
#include <chrono>

namespace allot {

// Spawns a proxy for the master facade, for one scheduler or agent: the first actor that
// sends it a request. It connects then, and again with backoff whenever the stream is lost, after
// which it sends Updates with `reconnected`. A request that meets no connection, or whose Reply is
// lost with one, gets a caf::error instead.
//
// It ends after its peer, once that peer's last requests are out. It ends with an error if the
// certificate doesn't allow a request, as no retry could help. Fails for a bad TLS file.
absl::StatusOr<caf::actor> SpawnClient(caf::actor_system& system, const MasterAddress& address);

// One call as an operator, which blocks. kUnavailable at once if no master is there, and
// kDeadlineExceeded if it doesn't answer in time; service.proto has the other failures.
absl::StatusOr<v1::Reply> Administer(const MasterAddress& address, const v1::Request& request,
                                     std::chrono::milliseconds timeout);

}  // namespace allot
