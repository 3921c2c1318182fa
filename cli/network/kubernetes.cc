// allot kubernetes.
#include <allot/grpc_server.h>
#include <allot/http_server.h>
#include <allot/master.h>
#include <glog/logging.h>

#include <caf/actor_system.hpp>
#include <iostream>
#include <thread>

#include "base/status.h"
#include "cli/network/daemon.h"
#include "kubernetes/service.h"

namespace allot::cli {
namespace {

absl::Status RunScheduler(const KubernetesFlags& flags, caf::actor_system& system,
                          const examples::StopSignals& signals) {
  ALLOT_ASSIGN_OR_RETURN(address, ParseHostPort(flags.http));
  ALLOT_ASSIGN_OR_RETURN(
      service, kubernetes::Service::Create(
                   system, {flags.kubeconfig, flags.scheduler_names, flags.namespace_name}));
  const Master master = service->GetReadOnlyMaster();
  ALLOT_ASSIGN_OR_RETURN(http, StartHttpServer(master, address, {.is_public = flags.http_public}));
  GrpcOptions options{.state_folder = ""};
  if (!flags.socket.empty()) options.socket = flags.socket;
  // Replicas on one machine have the same default socket, and scheduling does not need it.
  const auto grpc = StartGrpcServer(master, options);
  if (!grpc.ok() && !flags.socket.empty()) return grpc.status();
  LOG_IF(WARNING, !grpc.ok()) << "allot status and allot explain cannot reach this process "
                              << "without --socket: " << grpc.status().message();
  std::cout << "listening" << (grpc.ok() ? " socket=" + options.socket : "")
            << " http=" << FormatHostPort({address.host, http->port()}) << '\n'
            << std::flush;

  std::atomic<bool> should_stop = false;
  const std::jthread scheduler([&] { service->Run(should_stop); });
  const bool is_signal = signals.Wait(master.facade);
  should_stop = true;
  return is_signal ? absl::OkStatus() : absl::AbortedError("the scheduler has ended unexpectedly");
}

}  // namespace

int Run(const KubernetesFlags& flags) { return RunDaemon(std::bind_front(RunScheduler, flags)); }

}  // namespace allot::cli
