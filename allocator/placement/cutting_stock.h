// Values the free remainder of a device by the shares that could still be cut from it.
#pragma once

#include <allot/resource_spec.h>

#include <span>
#include <vector>

namespace allot {

struct ShareDemand {
  Amount share = 0;  // from 1 to kUnit - 1
  double count = 0;  // positive
};

// Solves the linear relaxation of the cutting-stock problem, which covers `demands` with the fewest
// devices, and prices each share by its dual value. Returns, for each remainder from 0 to kUnit,
// the highest total price of shares that fit it. A whole device is worth 1.
std::vector<double> ComputeRemainderValues(std::span<const ShareDemand> demands);

}  // namespace allot
