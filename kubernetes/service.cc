#include "kubernetes/service.h"

#include <allot/catalog.h>
#include <allot/master.h>
#include <glog/logging.h>
#include <re2/re2.h>
#include <unistd.h>

#include <random>
#include <thread>

#include "base/status.h"
#include "kubernetes/api/leader_elector.h"
#include "kubernetes/scheduling/scheduler.h"

namespace allot::kubernetes {
namespace {

// The components have no timers of their own: each checks its deadlines on every iteration.
constexpr std::chrono::milliseconds kMaxIterationTime{100};
// Under load, responses and watch events are handled in batches.
constexpr std::chrono::milliseconds kMinIterationTime{5};
constexpr std::chrono::seconds kShutdownTimeout{3};

std::string GenerateIdentity() {
  std::array<char, 256> hostname{};
  gethostname(hostname.data(), hostname.size() - 1);
  return absl::StrCat(hostname.data(), "_", getpid(), "_", absl::Hex(std::random_device()()));
}

// Returns whether no request is in flight any more.
bool DrainRequests(ApiClient& client) {
  const Clock::time_point deadline = Clock::now() + kShutdownTimeout;
  while (client.GetRequestCount() > 0 && Clock::now() < deadline) client.Poll(kMaxIterationTime);
  return client.GetRequestCount() == 0;
}

class ServiceImpl final : public Service {
 public:
  ServiceImpl(caf::actor_system& system, ServiceOptions options, CredentialProvider credentials)
      : options_(std::move(options)), credentials_(std::move(credentials)), allocator_(system) {}

  Master GetReadOnlyMaster() const override { return allocator_.GetReadOnlyMaster(); }

  void Run(const std::atomic<bool>& should_stop) override {
    while (!should_stop) RunTerm(should_stop);
  }

 private:
  // A term ends when the Lease is lost or unreachable. The next one has new connections, and reads
  // all its state from the API server.
  void RunTerm(const std::atomic<bool>& should_stop) {
    ApiClient client(credentials_);
    LeaderElector elector(client, options_.namespace_name, identity_);
    std::optional<Scheduler> scheduler;
    while (!should_stop && !elector.HasEnded()) {
      const Clock::time_point start_time = Clock::now();
      elector.Tick();
      if (elector.IsLeader() && !scheduler) {
        scheduler.emplace(client, allocator_, options_.scheduler_names, options_.namespace_name);
      }
      if (scheduler) scheduler->Schedule();
      // Checked again, because that may have taken long.
      if (!elector.IsLeader() && scheduler) break;
      if (scheduler) scheduler->SendRequests();
      client.Poll(kMaxIterationTime);
      std::this_thread::sleep_until(start_time + kMinIterationTime);
    }
    if (should_stop && elector.IsLeader() && DrainRequests(client)) {
      elector.Release();
      DrainRequests(client);
    }
    if (scheduler && !should_stop) {
      LOG(WARNING) << "Could not renew the Lease: scheduling stops until it is acquired again";
      allocator_.Reset(Options());
    }
  }

  const ServiceOptions options_;
  const std::string identity_ = GenerateIdentity();
  CredentialProvider credentials_;
  AllocatorClient allocator_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Service>> Service::Create(caf::actor_system& system,
                                                         ServiceOptions options) {
  if (!RE2::FullMatch(options.namespace_name, "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")) {
    return InvalidArgumentError(Quoted(options.namespace_name), " is not a valid namespace name");
  }
  ALLOT_ASSIGN_OR_RETURN(config, LoadClusterConfig(options.kubeconfig_path));
  ALLOT_ASSIGN_OR_RETURN(credentials, CredentialProvider::Create(std::move(config)));
  return std::make_unique<ServiceImpl>(system, std::move(options), std::move(credentials));
}

}  // namespace allot::kubernetes
