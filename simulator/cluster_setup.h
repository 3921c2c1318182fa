// Configures an allocator for a simulation, and translates a trace's jobs to its asks.
#pragma once

#include <allot/allocator.h>
#include <allot/scenario.h>

#include "simulator/trace.h"

namespace allot::simulator {

struct Config {
  std::string name;
  Scenario scenario;
};

// The role of each owner: `pattern` with {user} and {account} replaced.
absl::StatusOr<std::vector<std::string>> MapOwnersToRoles(const Trace& trace,
                                                          const std::string& pattern);

// The agents are the config's, or the trace's if the config has none. Each owner gets a framework.
absl::StatusOr<Allocator> CreateAllocator(const Trace& trace, const std::vector<std::string>& roles,
                                          const Config& config);
// One framework for each user in each role. Its group is the account of its first job.
std::vector<std::string> MapOwnersToFrameworks(const Trace& trace,
                                               const std::vector<std::string>& roles);

// The asks for one job: a gang, if there is more than one member.
struct AskTemplate {
  Quantities member_size;
  uint32_t member_count = 0;  // 0 if the job can never fit the cluster
  SharedPlacementRules rules;
};
// By shape index. A job is split into equal members if it is larger than every agent.
std::vector<AskTemplate> MakeAskTemplates(const Trace& trace, const Allocator& allocator);

}  // namespace allot::simulator
