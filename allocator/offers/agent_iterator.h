#pragma once

#include <vector>

#include "allocator/model/cluster_state.h"
#include "base/random.h"

namespace allot {

// The agents that may yield an offer, in the order of one pass. Many passes stop early, so the
// order is shuffled lazily.
class AgentIterator {
 public:
  AgentIterator(const ClusterState& state, Random& random);

  size_t size() const { return slots_.size(); }
  uint32_t GetSlot(size_t position) {
    if (position >= shuffled_count_) ShuffleThrough(position);
    return slots_[position];
  }
  Agent& GetAgent(size_t position) { return *agents_.At(GetSlot(position)); }

  // Both return a position, or size(). They assume that free resources only decrease.
  size_t FindFirstWithFree();
  size_t FindFirstReaching(const ResourceVector& thresholds);

  void PrefetchAfter(size_t position);

 private:
  void ShuffleThrough(size_t position);

  const AgentTable& agents_;
  Random& random_;
  std::vector<uint32_t> slots_;
  size_t shuffled_count_ = 0;
  size_t first_with_free_ = 0;
  ResourceVector last_thresholds_;
  size_t first_reaching_ = 0;
};

}  // namespace allot
