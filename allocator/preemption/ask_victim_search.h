// Finds the cheapest victims, on any agent, that make one ask fit.
#pragma once

#include "allocator/preemption/agent_victim_search.h"
#include "allocator/preemption/candidate_queue.h"

namespace allot {

// Where victims are looked for.
struct CandidateSources {
  std::vector<const CandidateSet*> sets;
  std::span<Agent* const> agents_with_offers;
};

// What searches for equal asks have rejected. It is valid while no task ends.
struct SearchProgress {
  size_t rejected_offer_agent_count = 0;
  CandidateCursors rejected_agents;  // tasks on agents where no set works
  // Tasks that are too small to be in a set of fewer than `small_task_count`.
  CandidateCursors small_tasks;
  size_t small_task_count = 0;
};

// It is exhaustive on a small cluster, and otherwise returns the best result of a bounded search.
class AskVictimSearch {
 public:
  // `all_sources` are used for victims that relieve a quota bound, which may be on any agent.
  AskVictimSearch(const VictimSearchContext& context, Task& ask, const CandidateSources& sources,
                  const CandidateSources& all_sources)
      : context_(context), ask_(ask), sources_(sources), all_sources_(all_sources) {}

  std::optional<VictimChoice> Run(const AgentVictimSearch::PartialPlan& plan,
                                  SearchProgress& progress);

 private:
  std::vector<const CandidateSet*> ListAllowedSets(const CandidateSources& sources) const;
  std::optional<QuotaBound> FindExceededBound() const;
  std::vector<PreemptionCandidate> FindQuotaVictims(const NameSet& short_names);
  void SearchAgentsWithCapacity(AgentVictimSearch& search, bool needs_quota);
  void SearchAgentsOfTasks(AgentVictimSearch& search, std::span<const CandidateSet* const> sets,
                           SearchProgress& progress);
  void SearchForFewerTasks(AgentVictimSearch& search, std::span<const CandidateSet* const> sets,
                           SearchProgress& progress, BitSet& is_searched);

  const VictimSearchContext& context_;
  Task& ask_;
  const CandidateSources& sources_;
  const CandidateSources& all_sources_;
};

}  // namespace allot
