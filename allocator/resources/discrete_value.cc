#include "allocator/resources/discrete_value.h"

#include <allot/limits.h>

#include <algorithm>
#include <iterator>

namespace allot {
namespace {

void MergeNeighbours(absl::InlinedVector<Range, 1>& sorted) {
  size_t kept = 0;
  for (const Range range : sorted) {
    Range* last = kept == 0 ? nullptr : &sorted[kept - 1];
    if (last != nullptr && (range.begin <= last->end || range.begin - 1 == last->end)) {
      last->end = std::max(last->end, range.end);
    } else {
      sorted[kept++] = range;
    }
  }
  sorted.resize(kept);
}

}  // namespace

void Normalize(DiscreteValue& elements) {
  std::ranges::sort(elements.ranges);
  MergeNeighbours(elements.ranges);
  std::ranges::sort(elements.items);
  elements.items.erase(std::unique(elements.items.begin(), elements.items.end()),
                       elements.items.end());
}

Amount ComputeAmount(const DiscreteValue& elements) {
  constexpr uint64_t kMost = limits::kMaxSum / kUnit;
  uint64_t count = elements.items.size();
  for (const Range& range : elements.ranges) {
    count = std::min(count + std::min(range.end - range.begin, kMost) + 1, kMost);
  }
  return static_cast<Amount>(count) * kUnit;
}

bool Includes(const DiscreteValue& outer, const DiscreteValue& inner) {
  if (&outer == &inner) return true;
  const Range* candidate = outer.ranges.begin();
  for (const Range& range : inner.ranges) {
    if (candidate != outer.ranges.end() && candidate->end < range.begin) {
      candidate =
          std::ranges::lower_bound(candidate, outer.ranges.end(), range.begin, {}, &Range::end);
    }
    if (candidate == outer.ranges.end() || candidate->begin > range.begin ||
        candidate->end < range.end) {
      return false;
    }
  }
  return std::ranges::includes(outer.items, inner.items);
}

RefPtr<const DiscreteValue> Union(const DiscreteValue& left, const DiscreteValue& right) {
  auto* sum = new DiscreteValue;
  RefPtr<const DiscreteValue> result(sum);
  sum->ranges.resize(left.ranges.size() + right.ranges.size());
  std::ranges::merge(left.ranges, right.ranges, sum->ranges.begin());
  MergeNeighbours(sum->ranges);
  std::ranges::set_union(left.items, right.items, std::back_inserter(sum->items));
  return result;
}

RefPtr<const DiscreteValue> Difference(const DiscreteValue& left, const DiscreteValue& right) {
  auto* rest = new DiscreteValue;
  RefPtr<const DiscreteValue> result(rest);
  const Range* hole = right.ranges.begin();
  for (Range range : left.ranges) {
    while (hole != right.ranges.end() && hole->end < range.begin) ++hole;
    bool something_left = true;
    for (; hole != right.ranges.end() && hole->begin <= range.end; ++hole) {
      if (hole->begin > range.begin) rest->ranges.push_back({range.begin, hole->begin - 1});
      something_left = hole->end < range.end;
      if (!something_left) break;  // this excluded range may overlap the next range too
      range.begin = hole->end + 1;
    }
    if (something_left) rest->ranges.push_back(range);
  }
  std::ranges::set_difference(left.items, right.items, std::back_inserter(rest->items));
  return result;
}

}  // namespace allot
