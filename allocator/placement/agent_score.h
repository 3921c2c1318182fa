// The placement policies, as an order of agents.
#pragma once

#include "allocator/model/agent.h"

namespace allot {

// `filter_bits` are the agent's: see AgentTags.
AgentScore ComputeAgentScore(Placement policy, const Agent& agent, uint64_t filter_bits);

}  // namespace allot
