// Makes the offers of each allocation cycle, and records which pairs need not be evaluated again.
#pragma once

#include "allocator/offers/agent_iterator.h"
#include "allocator/offers/membership_skip_set.h"
#include "allocator/offers/offer_rule.h"
#include "allocator/store/offer_store.h"

namespace allot {

class OfferGenerator {
 public:
  OfferGenerator(ClusterState& state, const OfferRule& rule, OfferStore& offers,
                 ReservationStore& reservations)
      : state_(state),
        rule_(rule),
        offers_(offers),
        reservations_(reservations),
        random_(state.options.seed) {}

  AgentIterator IterateAgents() { return {state_, random_}; }
  // Makes an offer, or grows the pair's earlier one of this cycle, if the rule allows it. A
  // rejection may add `membership` to `skipped`.
  OfferEvaluation TryOffer(RoleMembership& membership, Agent& agent, Pass pass,
                           MembershipSkipSet& skipped);
  // Visits the agents, and on each the memberships in the fair order.
  void GenerateOffers(Pass pass);
  // Sends the cycle's offers.
  void FinishCycle();

 private:
  void OfferAgent(Agent& agent, Pass pass, MembershipSkipSet& skipped);
  // The demand bits of the selectors that may match `agent`.
  DemandMask GetMatchingSelectors(const Agent& agent) const;
  // Whether no other selector has the same bit in a DemandMask.
  bool HasExclusiveBit(const AgentSelector& selector) const;
  // The roles for which something is reserved and free on `agent`, in the fair order. It leaves out
  // a role if it lists an ancestor.
  std::vector<Role*> ListReservationRoles(const Agent& agent) const;
  void CacheRejection(const OfferEvaluation& rejection, RoleMembership& membership,
                      const Agent& agent, Pass pass, MembershipSkipSet& skipped);
  void Grant(RoleMembership& membership, Agent& agent, const Resources& resources);

  ClusterState& state_;
  const OfferRule& rule_;
  OfferStore& offers_;
  ReservationStore& reservations_;
  Random random_;
  uint64_t cycle_number_ = 1;
  uint64_t traversal_number_ = 0;
  // On a dirty agent, one rejection masks out all memberships with that selector, so skipping them
  // one by one is unnecessary.
  bool is_masking_selectors_ = false;

  struct CycleState {
    bool is_last_pass = false;
    absl::flat_hash_map<std::pair<const RoleMembership*, const Agent*>, OfferId> earlier_offers;
    absl::flat_hash_map<const Agent*, Resources> offered_shared_volumes;
    BitSet offered_agents;
    std::vector<RoleMembership*> clamped_memberships;
  } cycle_;
};

}  // namespace allot
