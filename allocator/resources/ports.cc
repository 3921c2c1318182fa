#include "allocator/resources/ports.h"

#include <algorithm>

#include "allocator/resources/discrete_value.h"
#include "base/status.h"

namespace allot {
namespace {

struct PortRange {
  Range range;
  const Kind* kind;
};

// The ports of `pool` that `role` may use, sorted.
std::vector<PortRange> ListUsablePorts(const Resources& pool, const RolePath* role) {
  std::vector<PortRange> usable;
  for (const Resource& resource : pool) {
    const Kind& kind = *resource.kind;
    if (kind.scalar() || kind.Has(Kind::kHasMetadata) || kind.name->key() != kPortsName ||
        (role != nullptr && !role->Within(*kind.owner))) {
      continue;
    }
    for (const Range& range : resource.elements->ranges) usable.push_back({range, &kind});
  }
  std::ranges::stable_sort(usable, {}, &PortRange::range);
  return usable;
}

Resources MakePorts(const Kind& kind, Range range) {
  const RefPtr<const DiscreteValue> value(new DiscreteValue{.ranges = {range}});
  Resource resource{RefPtr<const Kind>(&kind), ComputeAmount(*value), value};
  return Resources::Sum({&resource, 1});
}

// Adds the ports of `requested` to `selected`. Returns false if `usable` lacks one.
bool SelectFixedPorts(const std::vector<PortRange>& usable, Range requested, Resources& selected) {
  for (const auto& [range, kind] : usable) {
    if (range.end < requested.begin) continue;
    if (range.begin > requested.begin) break;
    selected += MakePorts(*kind, {requested.begin, std::min(range.end, requested.end)});
    if (range.end >= requested.end) return true;
    requested.begin = range.end + 1;
  }
  return false;
}

}  // namespace

absl::StatusOr<PortRequest> MakePortRequest(uint32_t count, std::vector<Range> fixed) {
  std::ranges::sort(fixed);
  PortRequest request{.count = count};
  for (const Range& range : fixed) {
    if (range.begin > range.end) {
      return InvalidArgumentError("the port range ", range.begin, "-", range.end, " is reversed");
    }
    if (request.fixed.empty() || request.fixed.back().end < range.begin) {
      request.fixed.push_back(range);
    } else {
      request.fixed.back().end = std::max(request.fixed.back().end, range.end);
    }
  }
  return request;
}

std::optional<Resources> SelectPorts(const Resources& pool, const PortRequest& request,
                                     const RolePath* role) {
  Resources selected;
  std::vector<PortRange> usable = ListUsablePorts(pool, role);
  for (const Range& range : request.fixed) {
    if (!SelectFixedPorts(usable, range, selected)) return std::nullopt;
  }
  uint64_t missing_count = request.count;
  if (missing_count > 0 && !selected.empty()) usable = ListUsablePorts(pool - selected, role);
  for (const auto& [range, kind] : usable) {
    if (missing_count == 0) break;
    const uint64_t last = range.begin + std::min(missing_count - 1, range.end - range.begin);
    selected += MakePorts(*kind, {range.begin, last});
    missing_count -= last - range.begin + 1;
  }
  return missing_count == 0 ? std::optional(std::move(selected)) : std::nullopt;
}

Amount CountPortCopies(const Resources& pool, const PortRequest& request, const RolePath* role) {
  if (!request.fixed.empty()) return 1;
  uint64_t port_count = 0;
  for (const auto& [range, kind] : ListUsablePorts(pool, role)) {
    port_count += std::min<uint64_t>(range.end - range.begin, UINT32_MAX) + 1;
  }
  return static_cast<Amount>(port_count / request.count);
}

}  // namespace allot
