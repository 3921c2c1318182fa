// Merges sets of tasks in the order of preference: by their role's share, then in eviction order.
#pragma once

#include "allocator/preemption/victim_set.h"

namespace allot {

// For each set, the last of a prefix of tasks that later searches for equal asks may skip.
using CandidateCursors = absl::flat_hash_map<const CandidateSet*, Task*>;

class CandidateQueue {
 public:
  CandidateQueue(const VictimSet& victims, std::span<const CandidateSet* const> sets,
                 CandidateCursors& cursors)
      : cursors_(cursors) {
    heap_.reserve(sets.size());
    for (const CandidateSet* set : sets) {
      const auto cursor = cursors.empty() ? cursors.end() : cursors.find(set);
      const auto next =
          cursor != cursors.end() ? set->tasks.upper_bound(cursor->second) : set->tasks.begin();
      if (next != set->tasks.end())
        heap_.push_back({victims.ComputeRoleShare(*set->role), set, next});
    }
    std::ranges::make_heap(heap_, Follows);
  }

  bool empty() const { return heap_.empty(); }
  Task& GetTask() const { return **heap_.front().next; }
  // A lower bound on the cost of any set of the remaining tasks.
  PreemptionCost ComputeLowerBound() const {
    PreemptionCost cost{.min_share = heap_.front().share};
    cost.AddTask(GetTask());
    return cost;
  }

  // If `is_rejected`, and so were the set's earlier tasks, its cursor moves past the task.
  void Pop(bool is_rejected) {
    std::ranges::pop_heap(heap_, Follows);
    Source& source = heap_.back();
    source.has_rejected_all = source.has_rejected_all && is_rejected;
    if (source.has_rejected_all) cursors_[source.set] = *source.next;
    if (++source.next == source.set->tasks.end()) return heap_.pop_back();
    std::ranges::push_heap(heap_, Follows);
  }

 private:
  struct Source {
    double share = 0;
    const CandidateSet* set = nullptr;
    TaskSet::const_iterator next;
    bool has_rejected_all = true;
  };

  static bool Follows(const Source& left, const Source& right) {
    if (left.share != right.share) return left.share < right.share;
    return ByEvictionOrder()(*right.next, *left.next);
  }

  CandidateCursors& cursors_;
  std::vector<Source> heap_;
};

}  // namespace allot
