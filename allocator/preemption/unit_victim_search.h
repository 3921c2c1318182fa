// Finds victims that make all the asks of a placement unit fit, under one policy.
#pragma once

#include "allocator/placement/gang_placer.h"
#include "allocator/preemption/ask_victim_search.h"

namespace allot {

struct PreemptionPlan {
  PlacementPlan assignments;  // empty if no allowed set of victims is sufficient
  std::vector<OutstandingOffer*> offers;
  std::vector<Task*> victims;
  PreemptionCost cost;
  PreemptionPolicy policy = PreemptionPolicy::kGuarantee;
  std::vector<AskGroup*> displaced;  // of the ask's role membership; they lose their nominations
};

// Use it once, with an empty victim set.
class UnitVictimSearch {
 public:
  UnitVictimSearch(const VictimSearchContext& context, GangPlacer& gang_placer,
                   const PlacementUnit& unit, const CandidateSources& sources,
                   const CandidateSources& all_sources)
      : context_(context),
        gang_placer_(gang_placer),
        unit_(unit),
        sources_(sources),
        all_sources_(all_sources) {}

  // `progress` is used only for a single ask.
  PreemptionPlan Run(SearchProgress& progress);
  // After a failure: the number of members for which no victims were found.
  size_t missing_count() const { return missing_count_; }

 private:
  // Chooses victims for one ask after another, and leaves them in the victim set.
  PlacementPlan PlanEachAsk(SearchProgress& progress);
  // Returns an empty plan unless the gang fits, and the policy allows the victims for that plan.
  PlacementPlan AssignGang(std::span<const Assignment> fallback);
  bool IsAllowed(const PlacementPlan& plan);
  void MinimizeVictimSet(PlacementPlan& plan);
  void SearchAllSubsets(PreemptionPlan& plan);
  PreemptionPlan MakePlan(PlacementPlan assignments) const;

  const VictimSearchContext& context_;
  GangPlacer& gang_placer_;
  const PlacementUnit& unit_;
  const CandidateSources& sources_;
  const CandidateSources& all_sources_;
  NameSet quota_short_names_;
  size_t missing_count_ = 1;
};

}  // namespace allot
