// The subcommands, each with its flags as plain data. main.cc reads the flags, and each Run()
// has a file of its own and returns the exit status.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "cli/job_commands.h"
#include "cli/network_commands.h"

namespace allot::cli {

inline constexpr int kRefused = 1;
inline constexpr int kBadInput = 2;  // flags, or a file
inline constexpr int kNoAnswer = 3;  // from a master

struct ReplayFlags {
  std::string file;
  bool check = false;
  bool summary = false;
  bool devices = false;
  bool preemption = false;
};
int Run(const ReplayFlags& flags);

struct SimulateFlags {
  std::vector<std::string> traces;
  std::vector<std::string> configs;
  std::string history;
  std::string role;
  double load = 1;
  std::string eviction_grace = "30";
  bool json = false;
  std::string jobs_csv;
  std::string report;
};
int Run(const SimulateFlags& flags);

struct DemoFlags {};
int Run(const DemoFlags& flags);

// The subcommands that need gRPC or HTTP. Loading those libraries would double the time of a short
// replay, so they are only in a second program, allot-network, which shares main.cc. There
// network/dispatch.cc defines this function; in allot, exec_network_binary.cc does.
using NetworkCommand =
    std::variant<ServeFlags, StatusFlags, ExplainFlags, ApplyFlags, KubernetesFlags>;
int RunNetworkCommand(const NetworkCommand& command, char** argv);

}  // namespace allot::cli
