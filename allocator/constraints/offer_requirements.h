#pragma once

#include <vector>

#include "allocator/resources/resource_vector.h"

namespace allot {

// The conditions that a subscription puts on offers, but not on asks.
struct OfferRequirements {
  bool MeetsMinimum(const Resources& resources) const;

  // An offer must contain one of these, if there are any.
  std::vector<SparseResourceVector> minimums;
  bool accepts_gpu_agents = false;
};

absl::StatusOr<std::vector<SparseResourceVector>> InternMinimums(
    const std::vector<Quantities>& minimums, Catalog& catalog);

}  // namespace allot
