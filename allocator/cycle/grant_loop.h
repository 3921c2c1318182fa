// The first phase of each pass: one grant at a time in the fair order, while an ask can be placed.
#pragma once

#include "allocator/cycle/full_class_cache.h"
#include "allocator/cycle/hdrf_ranker.h"
#include "allocator/holds/hold_scheduler.h"
#include "allocator/offers/offer_generator.h"
#include "allocator/placement/placers.h"
#include "allocator/store/stores.h"

namespace allot {

// Most grants only reduce what others can get, so whatever is rejected is skipped until a grant
// raises some quota bound.
class GrantLoop {
 public:
  GrantLoop(ClusterState& state, Accounting& accounting, Stores& stores, Placers& placers,
            HoldServices& holds, FullClassCache& full_classes, OfferGenerator& offers, Pass pass);

  void Run();

 private:
  // How far a membership has been rejected in the agent order.
  struct OfferScanCursor {
    size_t position = 0;
    std::vector<Agent*> retry_agents;  // rejected, but another grant may change that
  };
  struct GrantCandidate {
    AskGroup* group = nullptr;
    bool is_placeable = false;  // otherwise it can hold agents
  };

  bool serves_guarantees() const { return pass_ == Pass::kGuarantees; }
  // Makes one grant, hold or reservation. Returns false if there is none to make.
  bool RunStep();
  // The first group in `subtree` that is placeable or, if `may_hold`, can hold agents.
  GrantCandidate FindCandidate(const Role& subtree, bool may_hold);
  bool IsPlaceable(AskGroup& group);
  // For a group that fits: whether it leaves room for the backfill reservation.
  bool MayBackfill(AskGroup& group);
  // Blocks `group` if its request exceeds every agent, or a limit that is reached.
  void BlockIfPossible(AskGroup& group);
  // Clears the bit of `ask_class` in open_classes_ if no class with that bit fits any agent.
  void CloseIfFull(const AskClass& ask_class);
  void Grant(const GrantCandidate& candidate);

  // Makes one offer to a membership that precedes `membership`, if possible.
  bool OfferBefore(const RoleMembership& membership);
  bool OfferOnAnyAgent(RoleMembership& membership);

  void UpdateOrder(Role& role, bool has_demand_changed);
  void ResetSkipSets();

  ClusterState& state_;
  UsageTracker& usage_;
  const QuotaChecker& quota_;
  Stores& stores_;
  Placers& placers_;
  FullClassCache& full_classes_;
  OfferGenerator& offers_;
  const Pass pass_;
  DemandMask open_classes_;
  // For each bit, the number of its classes that are known to fit no agent.
  std::array<uint32_t, DemandMask::kAskClassBits> full_class_counts_{};
  absl::flat_hash_set<const AskGroup*> placeable_gangs_;  // since the last grant
  bool has_raised_bounds_ = false;
  // A placed task may have satisfied the affinity or the spread of a skipped ask.
  bool may_satisfy_skipped_ = false;
  Backfiller& backfiller_;
  HoldScheduler holds_;
  std::optional<AgentIterator> agents_;
  absl::flat_hash_map<const RoleMembership*, OfferScanCursor> cursors_;
  std::optional<HdrfRanker> hdrf_;
  GroupSkipSet skipped_groups_;
  MembershipSkipSet skipped_memberships_;
};

// The first pass considers only asks for a name in which their role has an entitlement.
bool CountsInPass(const ClusterState& state, UsageTracker& usage, const AskGroup& group, Pass pass);

}  // namespace allot
