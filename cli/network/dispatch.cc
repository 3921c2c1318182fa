#include <glog/logging.h>
#include <grpc/support/log.h>

#include "cli/commands.h"

// jemalloc's options. In one arena, any thread reuses what another has freed, and the background
// thread returns unused pages to the system even while the master is idle.
extern "C" {
const char* malloc_conf = "narenas:1,dirty_decay_ms:1000,background_thread:true";
}

namespace allot::cli {

int RunNetworkCommand(const NetworkCommand& command, char** /*argv*/) {
  // gRPC's default logger has a format of its own, and names gRPC's source files.
  gpr_set_log_function(
      [](gpr_log_func_args* entry) { LOG(WARNING) << "gRPC: " << entry->message; });
  return std::visit([](const auto& flags) { return Run(flags); }, command);
}

}  // namespace allot::cli
