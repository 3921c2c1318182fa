// This machine as an agent, and the environment that tells a command its share of it.
#pragma once

#include <absl/status/statusor.h>
#include <jobs/jobs.pb.h>

#include <string>
#include <vector>

namespace allot::jobs {

inline constexpr const char* kLocalAgentId = "local";
// Keeps the tasks of other schedulers away from the local agent.
inline constexpr const char* kJobsTaint = "allot/jobs";

struct Machine {
  v1::AddAgent agent;
  std::vector<std::string> visible_gpus;  // by device index, if CUDA_VISIBLE_DEVICES is set
};

// `overrides` is resource text. Each name in it replaces what was detected.
absl::StatusOr<Machine> DetectMachine(const std::string& overrides);

// Adds the variables for the task's GPUs and ports.
void AddResourceVariables(const Machine& machine, const v1::Task& task, Command& command);

}  // namespace allot::jobs
