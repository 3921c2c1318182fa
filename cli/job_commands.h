// The subcommands for jobs and history. They use the job socket, and so need no gRPC.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace allot::cli {

struct JobSocketFlags {
  std::string socket;
};

struct SubmitFlags : JobSocketFlags {
  std::vector<std::string> command;
  std::string resources = "cpus:1";
  std::string role = "default";
  std::string user;
  std::string group;
  std::map<std::string, std::vector<std::string>> ask_keys;  // by scenario key
  std::vector<std::string> environment;
  uint32_t retries = 0;
  bool wait = false;
};
int Run(const SubmitFlags& flags);

struct LogsFlags : JobSocketFlags {
  uint64_t job = 0;
  bool follow = false;
};
int Run(const LogsFlags& flags);

struct CancelFlags : JobSocketFlags {
  std::vector<uint64_t> jobs;
  std::string role;
  std::string user;
};
int Run(const CancelFlags& flags);

struct ReportFlags : JobSocketFlags {
  std::string since;
  bool json = false;
  bool csv = false;
};

struct HistoryFlags : ReportFlags {
  std::string framework;
  std::string task;
  uint32_t limit = 1000;
};
int Run(const HistoryFlags& flags);

struct UsageFlags : ReportFlags {
  std::string by = "role";
};
int Run(const UsageFlags& flags);

struct LauncherFlags {};
int Run(const LauncherFlags& flags);

}  // namespace allot::cli
