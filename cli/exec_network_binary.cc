#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "cli/commands.h"

namespace allot::cli {

int RunNetworkCommand(const NetworkCommand& /*command*/, char** argv) {
  const std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("allot-network");
  execv(program.c_str(), argv);
  std::perror(("allot: cannot run " + program.string()).c_str());
  return kBadInput;
}

}  // namespace allot::cli
