// Tentative changes to free resources and quota usage, to find out what would fit.
#pragma once

#include <absl/container/inlined_vector.h>

#include "allocator/accounting/usage_tracker.h"

namespace allot {

// It never commits: the destructor rolls back. Transactions may nest or overlap, provided that no
// two of them exclude or include the same allocation.
class Transaction {
 public:
  using Savepoint = size_t;

  explicit Transaction(UsageTracker& usage) : usage_(usage) { ++usage_.open_transaction_count_; }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() {
    RollbackTo(0);
    --usage_.open_transaction_count_;
  }

  // Counts a copy of `allocation`, which does not exist yet.
  void Assume(const Allocation& allocation) {
    usage_.AddToTotals(allocation);
    log_.push_back({.assumed = allocation});
  }
  // Also counts its ask as a running task, for affinity, spread and topology.
  void Assume(const Assignment& assignment) {
    Assume(static_cast<const Allocation&>(assignment));
    log_.back().assumed_ask = assignment.ask;
    usage_.CountAssumed(*assignment.ask, *assignment.agent, 1);
  }
  // Stops counting an existing `allocation`, or resumes. Each does nothing if that is its state.
  void Exclude(Allocation& allocation) { SetExcluded(allocation, true); }
  void Include(Allocation& allocation) { SetExcluded(allocation, false); }
  // Excludes the nominated assignments of `group`, if it has any.
  void ExcludeNomination(const AskGroup& group) {
    if (!group.nomination) return;
    for (Assignment& assignment : group.nomination->assignments) Exclude(assignment);
  }
  void ExcludeOffers(const Agent& agent) {
    for (OutstandingOffer* offer : agent.offers) Exclude(*offer);
  }

  Savepoint GetSavepoint() const { return log_.size(); }
  void RollbackTo(Savepoint savepoint) {
    for (; log_.size() > savepoint; log_.pop_back()) {
      if (Allocation* toggled = log_.back().toggled) {
        usage_.SetExcluded(*toggled, !toggled->is_excluded);
      } else {
        const Entry& entry = log_.back();
        usage_.RemoveFromTotals(entry.assumed);
        if (entry.assumed_ask != nullptr)
          usage_.CountAssumed(*entry.assumed_ask, *entry.assumed.agent, -1);
      }
    }
  }

 private:
  struct Entry {
    Allocation* toggled = nullptr;  // excluded or included; null for Assume()
    Allocation assumed;
    const Task* assumed_ask = nullptr;
  };

  void SetExcluded(Allocation& allocation, bool is_excluded) {
    if (usage_.SetExcluded(allocation, is_excluded)) log_.push_back({.toggled = &allocation});
  }

  UsageTracker& usage_;
  absl::InlinedVector<Entry, 4> log_;
};

}  // namespace allot
