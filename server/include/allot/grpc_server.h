// gRPC in front of a master: the service in <allot/service.proto>.
#pragma once

#include <absl/status/statusor.h>
#include <allot/endpoint.h>
#include <allot/state_directory.h>

#include <memory>
#include <optional>
#include <string>

namespace allot {

struct GrpcOptions {
  // A Unix socket that only this user can reach, and whose peers may do anything. None, if empty.
  std::string socket = DefaultSocketPath();
  // A TCP port, whose peers may do what their certificates say.
  std::optional<TlsEndpoint> tls;
  // These are passed to RestoreMaster(): see StateOptions. If you call that yourself, make
  // `state_folder` empty.
  std::string state_folder = DefaultStateFolder();
  Duration rejoin_time = kDefaultRejoinTime;
  Scenario scenario;
  std::string scenario_name = "scenario";
};

// Serves until it is destroyed, which ends every stream and waits for no peer. Destroy it before
// the master's actor system, and not from one of its actors.
class GrpcServer {
 public:
  virtual ~GrpcServer() = default;
  // The bound TCP port, or 0 if there is none.
  virtual uint16_t port() const = 0;
};

// Applies the scenario and the saved settings to the master, and then listens. It blocks, so don't
// call it from an actor. Fails for a bad TLS file, a refused line, and for a port, socket or folder
// that is in use.
absl::StatusOr<std::unique_ptr<GrpcServer>> StartGrpcServer(const Master& master,
                                                            const GrpcOptions& options = {});

}  // namespace allot
