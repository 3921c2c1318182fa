// Finds the cheapest candidates whose exclusion makes an ask fit, by branch and bound.
#pragma once

#include "allocator/preemption/victim_set.h"

namespace allot {

struct VictimChoice {
  Agent* agent = nullptr;
  std::vector<PreemptionCandidate> candidates;
  PreemptionCost cost;
  NameSet short_names;
};

// Exhaustive, unless it runs out of trials. It leaves the victim set as it found it.
class SubsetSearch {
 public:
  struct Item {
    PreemptionCandidate candidate;
    ResourceVector freed;  // towards the shortfall
  };
  struct Limits {
    int64_t max_trials = 0;
    PreemptionCost lower_bound;  // no set costs less
    bool is_monotonic = true;    // if a set fits, so does each larger one
  };

  // `pool` is sorted by preference. `fits` is called only for a set that covers the shortfall.
  SubsetSearch(VictimSet& victims, std::span<const Item> pool, absl::FunctionRef<bool()> fits,
               Limits limits)
      : victims_(victims),
        pool_(pool),
        fits_(fits),
        limits_(std::move(limits)),
        base_(victims.size()) {}

  // Returns the cheapest minimal set that costs less than `upper_bound`, which may be null.
  std::optional<VictimChoice> Run(const ResourceVector& shortfall,
                                  const PreemptionCost* upper_bound);
  int64_t trial_count() const { return trial_count_; }

 private:
  bool Fits();
  void TrySubsets(size_t first_index, const ResourceVector& shortfall);
  void RecordMinimalSubset();

  VictimSet& victims_;
  const std::span<const Item> pool_;
  const absl::FunctionRef<bool()> fits_;
  Limits limits_;
  const size_t base_;
  std::vector<ResourceVector> suffix_sums_;  // of `freed`
  const PreemptionCost* upper_bound_ = nullptr;
  std::optional<VictimChoice> best_;
  int64_t trial_count_ = 0;
};

// Whether `amounts` are at least `shortfall` in each name.
bool CoversShortfall(const ResourceVector& amounts, const ResourceVector& shortfall);

}  // namespace allot
