// The ports that an ask requests, from the ranges resource named "ports".
#pragma once

#include <allot/catalog.h>

#include <optional>

namespace allot {

inline constexpr absl::string_view kPortsName = "ports";

struct PortRequest {
  bool empty() const { return count == 0 && fixed.empty(); }

  uint32_t count = 0;        // the lowest free ports, other than the fixed ones
  std::vector<Range> fixed;  // sorted and disjoint
};

absl::StatusOr<PortRequest> MakePortRequest(uint32_t count, std::vector<Range> fixed);

// The ports of `pool` for `request`, or none if it lacks some. A null `role` may use the
// reservations of every role.
std::optional<Resources> SelectPorts(const Resources& pool, const PortRequest& request,
                                     const RolePath* role);

// The number of such requests that `pool` holds, given that it holds one.
Amount CountPortCopies(const Resources& pool, const PortRequest& request, const RolePath* role);

}  // namespace allot
