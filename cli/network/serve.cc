#include <absl/strings/numbers.h>
#include <allot/catalog.h>
#include <allot/grpc_server.h>
#include <allot/http_server.h>
#include <allot/master.h>
#include <allot/scenario.h>
#include <glog/logging.h>
#include <sys/resource.h>

#include <caf/actor_system.hpp>
#include <caf/send.hpp>
#include <filesystem>
#include <iostream>

#include "base/status.h"
#include "cli/network/daemon.h"
#include "jobs/master/job_service.h"

namespace allot::cli {
namespace {

struct ServeConfig {
  MasterOptions master;
  GrpcOptions grpc;
  HostPort http;
  HttpOptions http_options;
  jobs::JobServiceOptions jobs;
};

template <class Target>
absl::Status ApplyDurationFlag(absl::string_view flag, std::optional<double> seconds,
                               Target& target) {
  if (!seconds) return absl::OkStatus();
  ALLOT_ASSIGN_OR_RETURN(duration, FlagToDuration(flag, *seconds));
  target = duration;
  return absl::OkStatus();
}

absl::Status ApplyOfferTimeoutFlag(const std::optional<std::string>& text, MasterOptions& master) {
  if (!text) return absl::OkStatus();
  master.offer_timeout.reset();
  if (text == "off") return absl::OkStatus();
  double seconds = 0;
  if (!absl::SimpleAtod(*text, &seconds)) {
    return InvalidArgumentError("--offer-timeout: ", Quoted(*text), " is neither seconds nor off");
  }
  return ApplyDurationFlag("--offer-timeout", seconds, master.offer_timeout);
}

absl::StatusOr<ServeConfig> MakeServeConfig(const ServeFlags& flags) {
  ALLOT_ASSIGN_OR_RETURN(address, ToAddress(flags.address));
  ALLOT_ASSIGN_OR_RETURN(http, ParseHostPort(flags.http));
  ALLOT_ASSIGN_OR_RETURN(scenario, flags.file.empty() ? Scenario() : ReadScenario(flags.file));
  MasterOptions master;
  master.allocator = scenario.options.value_or(Options());
  ALLOT_RETURN_IF_ERROR(ApplyOfferTimeoutFlag(flags.offer_timeout, master));
  ALLOT_RETURN_IF_ERROR(ApplyDurationFlag("--agent-reregister-timeout",
                                          flags.agent_reregister_timeout,
                                          master.agent_reregister_timeout));
  ALLOT_RETURN_IF_ERROR(
      ApplyDurationFlag("--failover-timeout", flags.failover_timeout, master.failover_timeout));
  ALLOT_RETURN_IF_ERROR(
      ApplyDurationFlag("--eviction-grace", flags.eviction_grace, master.eviction_grace));
  GrpcOptions grpc{.socket = address.socket,
                   .tls = address.tls,
                   .scenario = std::move(scenario),
                   .scenario_name = flags.file};
  if (!flags.state.empty()) grpc.state_folder = flags.state;
  ALLOT_RETURN_IF_ERROR(ApplyDurationFlag("--rejoin-time", flags.rejoin_time, grpc.rejoin_time));
  const jobs::JobServiceOptions jobs = {
      .state_directory = grpc.state_folder,
      .master_socket = grpc.socket,
      .has_local_agent = flags.local_agent,
      .resources = flags.resources,
      .launcher_program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("allot"),
      .eviction_grace = master.eviction_grace};
  return ServeConfig{master, std::move(grpc), http, {.is_public = flags.http_public}, jobs};
}

// Each peer needs a file descriptor, and the usual soft limit is 1,024.
void RaiseFileDescriptorLimit() {
  rlimit descriptors{};
  if (getrlimit(RLIMIT_NOFILE, &descriptors) != 0) return;
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
}

absl::Status Serve(const Master& master, const ServeConfig& serve_config,
                   const examples::StopSignals& signals) {
  ALLOT_ASSIGN_OR_RETURN(grpc, StartGrpcServer(master, serve_config.grpc));
  ALLOT_ASSIGN_OR_RETURN(http,
                         StartHttpServer(master, serve_config.http, serve_config.http_options));
  const auto job_service = jobs::StartJobService(master, serve_config.jobs);
  if (!job_service.ok()) {
    if (serve_config.jobs.has_local_agent) return job_service.status();
    LOG(ERROR) << "serving without a history: " << job_service.status().message();
  }
  std::cout << "listening socket=" << serve_config.grpc.socket
            << " http=" << FormatHostPort({serve_config.http.host, http->port()});
  if (const auto& tls = serve_config.grpc.tls) {
    std::cout << " listen=" << FormatHostPort({tls->address.host, grpc->port()});
  }
  std::cout << '\n' << std::flush;
  return signals.Wait(master.facade) ? absl::OkStatus()
                                     : absl::AbortedError("the master has ended unexpectedly");
}

}  // namespace

int Run(const ServeFlags& flags) {
  const absl::StatusOr<ServeConfig> serve_config = MakeServeConfig(flags);
  if (!serve_config.ok()) return ReportError(serve_config.status(), kBadInput);
  RaiseFileDescriptorLimit();
  return RunDaemon(
      [&](caf::actor_system& system, const examples::StopSignals& signals) -> absl::Status {
        ALLOT_ASSIGN_OR_RETURN(master, SpawnMaster(system, serve_config->master));
        absl::Status served = Serve(master, *serve_config, signals);
        caf::anon_send_exit(master.facade, caf::exit_reason::user_shutdown);
        return served;
      });
}

}  // namespace allot::cli
