#include "allocator/offers/agent_iterator.h"

namespace allot {

AgentIterator::AgentIterator(const ClusterState& state, Random& random)
    : agents_(state.agents), random_(random) {
  const auto add = [&](uint32_t slot) { slots_.push_back(slot); };
  state.dirty.dirty_agents().ForEach(add);
  if (!state.frameworks.full_scan_memberships().empty()) state.dirty.clean_agents().ForEach(add);
  if (state.options.agent_order == AgentOrder::kById) {
    std::ranges::sort(slots_, {},
                      [&](uint32_t slot) -> const std::string& { return agents_.At(slot)->id; });
    shuffled_count_ = size();
  }
}

void AgentIterator::ShuffleThrough(size_t position) {
  constexpr size_t kBatchSize = 64;
  for (const size_t end = std::min(position + kBatchSize, size()); shuffled_count_ < end;
       ++shuffled_count_) {
    const auto remaining_count = static_cast<uint32_t>(size() - shuffled_count_);
    std::swap(slots_[shuffled_count_],
              slots_[shuffled_count_ + random_.DrawBelow(remaining_count)]);
  }
}

size_t AgentIterator::FindFirstWithFree() {
  while (first_with_free_ < size() && GetAgent(first_with_free_).free().empty()) ++first_with_free_;
  return first_with_free_;
}

size_t AgentIterator::FindFirstReaching(const ResourceVector& thresholds) {
  if (thresholds != last_thresholds_) {
    last_thresholds_ = thresholds;
    first_reaching_ = first_with_free_;
  }
  size_t& first = first_reaching_;
  while (first < size() && !ReachesAnyThreshold(GetAgent(first).free(), thresholds)) ++first;
  return first;
}

void AgentIterator::PrefetchAfter(size_t position) {
  PrefetchPipeline(
      position, size(), [&](size_t at) { agents_.PrefetchSlot(GetSlot(at)); },
      [&](size_t at) { GetAgent(at).Prefetch(); },
      [&](size_t at) {
        const Agent& agent = GetAgent(at);
        agent.free().Prefetch();
        if (!agent.filters.empty()) agent.filters.prefetch(nullptr);
      },
      [&](size_t at) { GetAgent(at).free().PrefetchKinds(); });
}

}  // namespace allot
