// The rules that depend on where other tasks are: affinity, anti-affinity, spread and a gang's
// required topology. Preferences are here too, since most have the same forms.
#pragma once

#include "allocator/placement/agent_tags.h"
#include "allocator/placement/fit.h"

namespace allot {

// Whether a search treats an ask's preferences as requirements.
enum class Preferences : bool { kIgnore, kRequire };

// CheckFit() calls it. Returns kFits, or one of the values from kTopology on.
Fit CheckDomainRules(const ClusterState& state, const Task& ask, const Agent& agent,
                     CapacityView view);
// The first of `ask`'s own required rules that rejects `agent`, or null.
const DomainRule* FindViolatedRule(const Task& ask, const Agent& agent, CapacityView view);

// The domain that the other members of `gang` confine the next one to, or null.
const Domain* FindGangDomain(const Gang& gang);

// Whether `ask` has an affinity that no running task satisfies, so that it can start only after
// another.
bool AwaitsAffinityTarget(const Task& ask);

bool SatisfiesRuleOn(const Task& ask, const DomainRule& rule, const Agent& agent);
bool MeetsAllPreferences(const Task& ask, const Agent& agent);
// Higher is better.
double ComputePreferenceScore(const Task& ask, const Agent& agent);

// While it stays equal, an agent that the domain rules have rejected stays rejected until it
// changes.
absl::InlinedVector<uint64_t, 6> ComputeRuleSignature(const ClusterState& state, const Task& ask,
                                                      Preferences preferences);
// Restricts `query` to the agents that may satisfy `rule`.
void AddRuleTags(const AgentTags& tags, const Task& ask, const DomainRule& rule, TagQuery& query);
// The tags of the agents that may satisfy `ask`'s domain rules.
TagQuery MakeTagQuery(const AgentTags& tags, const Task& ask, Preferences preferences);
// All the agents that may satisfy `ask`'s domain rules, if a rule confines it to a few.
std::optional<std::vector<Agent*>> ListConfiningAgents(const Task& ask);

// The running tasks whose end could make `ask` satisfy its anti-affinity and spread on `agent`, or
// whose own anti-affinity rejects it there. They may be on other agents.
std::vector<Task*> ListConflictingTasks(const ClusterState& state, const Task& ask,
                                        const Agent& agent);

}  // namespace allot
