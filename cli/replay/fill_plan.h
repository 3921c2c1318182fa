#pragma once

#include <allot/catalog.h>

#include <vector>

#include "cli/replay/offer_tracker.h"

namespace allot::cli {

struct FilledOffer {
  OfferTracker::Entry* entry;
  uint32_t tasks;
};

// How many tasks of `size`, at most `count`, go into each offer, in the order (framework, role,
// agent).
absl::StatusOr<std::vector<FilledOffer>> PlanFill(const std::vector<OfferTracker::Entry*>& offers,
                                                  const ResourceMessages& size, uint32_t count,
                                                  Catalog& catalog);

}  // namespace allot::cli
