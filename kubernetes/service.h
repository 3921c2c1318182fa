// allot as a Kubernetes scheduler: the entry point of this directory.
#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <memory>
#include <string>
#include <vector>

namespace caf {
class actor_system;
}

namespace allot {
struct Master;  // <allot/master.h>
}

namespace allot::kubernetes {

struct ServiceOptions {
  std::string kubeconfig_path;  // if empty, see LoadClusterConfig()
  std::vector<std::string> scheduler_names;
  std::string namespace_name;  // of the Lease and the policy ConfigMap
};

class Service {
 public:
  // Fails for invalid options, and if the kubeconfig or the credentials cannot be loaded.
  static absl::StatusOr<std::unique_ptr<Service>> Create(caf::actor_system& system,
                                                         ServiceOptions options);
  virtual ~Service() = default;

  // For the HTTP and gRPC servers. It is empty on a standby.
  virtual Master GetReadOnlyMaster() const = 0;
  // Competes for the Lease, and schedules while it has it, until `should_stop` is set. It outlasts
  // any failure of the API server.
  virtual void Run(const std::atomic<bool>& should_stop) = 0;
};

}  // namespace allot::kubernetes
