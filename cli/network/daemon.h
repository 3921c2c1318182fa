// The process set-up of the subcommands that run until a signal.
#pragma once

#include <absl/synchronization/mutex.h>
#include <allot/actor_system.h>

#include <caf/actor_system.hpp>

#include "cli/network/flags.h"
#include "examples/remote/stop_signals.h"

namespace allot::cli {

// Calls `serve(actor_system, stop_signals)`, and returns the exit status for its absl::Status.
template <class Serve>
int RunDaemon(const Serve& serve) {
  // Debian's Abseil enables deadlock detection, which slows every lock in gRPC.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  std::signal(SIGPIPE, SIG_IGN);  // the reader of stdout or stderr may have exited
  std::signal(SIGXFSZ, SIG_IGN);  // a log file may reach RLIMIT_FSIZE
  const examples::StopSignals signals;
  SystemConfig config;
  caf::actor_system system(config);
  const absl::Status status = serve(system, signals);
  return status.ok() ? 0 : ReportError(status, absl::IsAborted(status) ? kNoAnswer : kBadInput);
}

}  // namespace allot::cli
