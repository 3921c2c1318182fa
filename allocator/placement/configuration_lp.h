// The linear relaxation of packing a gang: which fraction of the agents takes which members.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <span>
#include <vector>

namespace allot {

// A number of members for each distinct size of a gang.
using MemberCounts = absl::InlinedVector<int32_t, 4>;

// Agents that can take the same members.
struct BinClass {
  std::vector<MemberCounts> configurations;  // what one of them can take; not empty
  std::vector<size_t> bins;
};

// For each class, this fraction of its bins takes the configuration with the given index.
struct WeightedConfigurations {
  double weight = 0;
  std::vector<uint32_t> indexes;  // by class
};

// Covers `demand` with the smallest sum of weights, by column generation. The master problem has
// one variable for each size, however many classes there are. Returns the heaviest first, or
// nothing if the weights would add up to more than 1.
std::vector<WeightedConfigurations> SolveConfigurationLp(std::span<const BinClass> classes,
                                                         const MemberCounts& demand);

}  // namespace allot
