// Remembers the ask classes that fit no agent, so that a cycle on a full cluster tests them only
// against the agents that have released capacity, in a dense array.
#pragma once

#include <array>
#include <vector>

#include "allocator/placement/placer.h"
#include "allocator/store/pending_queue.h"

namespace allot {

// Use it only outside transactions.
class FullClassCache {
 public:
  FullClassCache(ClusterState& state, const PendingQueue& pending, Placer& placer)
      : state_(state), classes_(pending.ask_classes()), placer_(placer) {}

  void BeginCycle();
  // Call it after each grant, and before the first query of a loop.
  void UpdateBounds();
  // Forgets the classes that may fit what the released agents still have free.
  void EndCycle();

  // False if it is not known.
  bool IsKnownFull(uint32_t class_index) const {
    return class_index < entries_.size() && entries_[class_index].is_full &&
           !MayFitReleased(entries_[class_index]);
  }
  // Whether no ask of the class with `class_index`, if there is one, fits any agent in any role.
  bool IsFull(uint32_t class_index) {
    return IsKnownFull(class_index) || SearchAgents(class_index);
  }

 private:
  // Amounts by name index modulo the size.
  using Amounts = std::array<float, 4>;
  struct Entry {
    Amounts request{};
    uint32_t selector_index = 0;
    bool has_filter = false;  // which applies instead of the selector
    bool is_full = false;     // it fits no agent, except perhaps the released ones
  };

  bool MayFitReleased(const Entry& entry) const {
    for (const Amounts& free : bounds_) {
      int is_insufficient = 0;  // an int, so that the loop is vectorized
      for (size_t i = 0; i < free.size(); ++i)
        is_insufficient |= free[i] < entry.request[i] ? 1 : 0;
      if (is_insufficient == 0) return entry.has_filter || selectors_.Has(entry.selector_index);
    }
    return false;
  }
  bool SearchAgents(uint32_t class_index);
  void ComputeBounds();

  ClusterState& state_;
  const InternTable<AskClass>& classes_;
  Placer& placer_;
  std::vector<Entry> entries_;  // by class index
  // Upper bounds on the free amounts of the released agents, and the selectors that match any.
  absl::InlinedVector<Amounts, 8> bounds_;
  BitSet selectors_;
  uint64_t release_count_ = 0;  // DirtyTracker's, when the bounds were computed
};

}  // namespace allot
