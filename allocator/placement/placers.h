#pragma once

#include "allocator/placement/gang_placer.h"

namespace allot {

// The services of this layer, for code that uses both.
struct Placers {
  Placers(ClusterState& state, Accounting& accounting)
      : single(state, accounting), gang(state, accounting, single) {}

  Placer single;
  GangPlacer gang;
};

}  // namespace allot
