#include "allocator/preemption/subset_search.h"

namespace allot {

bool CoversShortfall(const ResourceVector& amounts, const ResourceVector& shortfall) {
  bool covers = true;
  shortfall.ForEach(
      [&](NameIndex name, Amount amount) { covers = covers && amounts[name] >= amount; });
  return covers;
}

std::optional<VictimChoice> SubsetSearch::Run(const ResourceVector& shortfall,
                                              const PreemptionCost* upper_bound) {
  upper_bound_ = upper_bound;
  suffix_sums_.resize(pool_.size() + 1);
  for (size_t i = pool_.size(); i-- > 0;) {
    suffix_sums_[i] = suffix_sums_[i + 1];
    suffix_sums_[i].Add(pool_[i].freed);
  }
  TrySubsets(0, shortfall);
  return std::move(best_);
}

bool SubsetSearch::Fits() {
  victims_.Exclude();
  return fits_();
}

void SubsetSearch::TrySubsets(size_t first_index, const ResourceVector& shortfall) {
  for (size_t i = first_index; i < pool_.size() && trial_count_ < limits_.max_trials &&
                               CoversShortfall(suffix_sums_[i], shortfall);
       ++i) {
    ++trial_count_;
    if (!victims_.TryPush(pool_[i].candidate)) continue;
    const size_t depth = victims_.size() - base_;
    if (best_) trial_count_ += std::ssize(victims_.GetAllocations(victims_.size() - 1)) / 8;
    if (upper_bound_ == nullptr || victims_.ComputeCost(base_) < *upper_bound_) {
      ResourceVector remaining = shortfall;
      remaining.Add(pool_[i].freed, -1);
      if (CoversShortfall({}, remaining) && Fits()) {
        RecordMinimalSubset();
      } else if (depth == pool_.size() && limits_.is_monotonic) {
        limits_.max_trials = 0;
      } else {
        TrySubsets(i + 1, remaining);
      }
    }
    victims_.PopTo(base_ + depth - 1);
  }
}

// Leaves out each candidate that the ask fits without, starting with the least preferred.
void SubsetSearch::RecordMinimalSubset() {
  for (size_t i = victims_.size() - (limits_.is_monotonic ? 1 : 0); i-- > base_;) {
    if (victims_.TryDeactivate(i) && !Fits()) victims_.Activate(i);
  }
  PreemptionCost cost = victims_.ComputeCost(base_);
  if (upper_bound_ == nullptr || cost < *upper_bound_) {
    best_ = {.candidates = victims_.ListCandidates(base_), .cost = std::move(cost)};
    upper_bound_ = &best_->cost;
    if (!(limits_.lower_bound < best_->cost)) limits_.max_trials = 0;
  }
  for (size_t i = base_; i < victims_.size(); ++i) victims_.Activate(i);
}

}  // namespace allot
