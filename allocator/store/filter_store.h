// The filters: resources that a role membership has declined on an agent, each with a deadline.
#pragma once

#include "allocator/model/cluster_state.h"

namespace allot {

class FilterStore {
 public:
  explicit FilterStore(ClusterState& state) : state_(state) {}

  size_t size() const { return size_; }
  void Add(RoleMembership& membership, Agent& agent, const Resources& resources, Time deadline);
  void Clear(RoleMembership& membership);
  void Clear(Agent& agent) { RemoveExpired(agent, kNever); }

  Time next_deadline() const { return timers_.next_deadline(); }
  void Expire();

  // The filter with the latest deadline that contains `resources`, or null.
  static const Filter* Find(RoleMembership& membership, const Agent& agent,
                            const Resources& resources) {
    if (agent.filters.empty()) return nullptr;
    const auto found = agent.filters.find(&membership);
    if (found == agent.filters.end()) return nullptr;
    for (const Filter& filter : found->second) {
      if (filter.resources.Contains(resources)) return &filter;
    }
    return nullptr;
  }

 private:
  void AddFilteredSlot(RoleMembership& membership, const Agent& agent);
  // The agent in `slot` if it has filters of `membership`, or else null.
  Agent* FindFilteredAgent(const RoleMembership& membership, uint32_t slot) const;
  void AddToCount(const RoleMembership& membership, int64_t change);
  void RemoveExpired(Agent& agent, Time now);

  ClusterState& state_;
  // An agent's timer is no later than the earliest deadline of its filters.
  TimerQueue<Agent, &Agent::filter_timer> timers_;
  size_t size_ = 0;
};

}  // namespace allot
