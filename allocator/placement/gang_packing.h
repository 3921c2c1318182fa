// Packs the members of a gang into bins, as a problem in numbers only.
#pragma once

#include <optional>

#include "allocator/placement/configuration_lp.h"
#include "allocator/resources/resource_vector.h"

namespace allot {

inline constexpr int64_t kMaxExactMembers = 12;

struct PackingBin {
  ResourceVector free;
  MemberCounts max_copies;  // of each size alone
};

// Returns the members for each bin, or none if it finds no way. The search is exact for up to
// kMaxExactMembers, and for more if they have few sizes. Otherwise it rounds the linear relaxation,
// half of the remaining members at a time, until the rest can be searched exactly.
std::optional<std::vector<MemberCounts>> PackGang(std::span<const ResourceVector> sizes,
                                                  const MemberCounts& demand,
                                                  std::span<const PackingBin> bins);

}  // namespace allot
