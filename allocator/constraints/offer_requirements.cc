#include "allocator/constraints/offer_requirements.h"

#include <allot/limits.h>

#include "base/status.h"

namespace allot {

bool OfferRequirements::MeetsMinimum(const Resources& resources) const {
  const auto is_contained = [&](const NamedAmount& required) {
    Amount missing = required.amount;
    for (const Resource& resource : resources) {
      if (resource.kind->name != required.name) continue;
      missing -= resource.amount;
      if (missing <= 0) return true;
    }
    return false;
  };
  return minimums.empty() || std::ranges::any_of(minimums, [&](const auto& minimum) {
           return std::ranges::all_of(minimum, is_contained);
         });
}

absl::StatusOr<std::vector<SparseResourceVector>> InternMinimums(
    const std::vector<Quantities>& minimums, Catalog& catalog) {
  std::vector<SparseResourceVector> interned;
  for (const Quantities& minimum : minimums) {
    ALLOT_ASSIGN_OR_RETURN(amounts,
                           InternAmounts(minimum, limits::kMaxAmount, Zeros::kDrop, catalog));
    interned.push_back(std::move(amounts));
  }
  return interned;
}

}  // namespace allot
