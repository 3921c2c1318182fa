#include "allocator/placement/agent_tags.h"

#include <absl/container/btree_map.h>

namespace allot {
namespace {

constexpr size_t kTagBitCount = 64;
constexpr size_t kMaxTaggedMaps = 8;

}  // namespace

bool AgentTags::UpdateFilters(const DemandHistogram& demand) {
  struct FilterCount {
    RefPtr<AgentFilter> filter;
    double count = 0;
  };
  absl::btree_map<uint64_t, FilterCount> by_serial;
  for (const DemandHistogram::Entry& entry : demand.entries()) {
    if (!entry.filter) continue;
    FilterCount& total =
        by_serial.try_emplace(entry.filter->serial(), FilterCount{entry.filter}).first->second;
    // A filter that has a bit is favored, since every change rebuilds the index.
    total.count += entry.count * (filter_bits_.contains(entry.filter.get()) ? 4 : 1);
  }
  std::vector<FilterCount> commonest;
  for (auto& [serial, total] : by_serial) commonest.push_back(std::move(total));
  std::ranges::stable_sort(commonest, std::greater(), &FilterCount::count);
  commonest.resize(std::min(commonest.size(), kTagBitCount));
  const auto has_bit = [&](const FilterCount& total) {
    return filter_bits_.contains(total.filter.get());
  };
  if (std::ranges::all_of(commonest, has_bit)) return false;
  filters_.clear();
  filter_bits_.clear();
  for (FilterCount& total : commonest) {
    filter_bits_[total.filter.get()] = uint64_t{1} << filters_.size();
    filters_.push_back(std::move(total.filter));
  }
  return true;
}

bool AgentTags::UpdateDomainMaps(const DomainTable& domains) {
  // A map that only this object refers to is no longer in use.
  std::erase_if(maps_, [](const TaggedMap& tagged) {
    return tagged.map.unique() || tagged.map->domains().size() > 2 * kTagBitCount;
  });
  const size_t old_size = maps_.size();
  for (DomainMap* map : domains.maps().All()) {
    if (maps_.size() == kMaxTaggedMaps || map->domains().size() > kTagBitCount ||
        FindDomainOffset(*map))
      continue;
    const uint32_t offset =
        maps_.empty() ? 0 : maps_.back().offset + maps_.back().map->domains().index_end();
    maps_.push_back({RefPtr<DomainMap>(map), offset});
  }
  return maps_.size() != old_size;
}

uint64_t AgentTags::GetFilterBit(const AgentFilter* filter) const {
  if (filter == nullptr) return 0;
  const auto found = filter_bits_.find(filter);
  return found == filter_bits_.end() ? 0 : found->second;
}

std::optional<uint32_t> AgentTags::FindDomainOffset(const DomainMap& map) const {
  for (const TaggedMap& tagged : maps_) {
    if (tagged.map.get() == &map) return tagged.offset;
  }
  return std::nullopt;
}

uint64_t AgentTags::ComputeFilterBits(const Agent& agent) const {
  uint64_t bits = 0;
  for (size_t bit = 0; bit < filters_.size(); ++bit) {
    if (filters_[bit]->Matches(agent.properties())) bits |= uint64_t{1} << bit;
  }
  return bits;
}

uint64_t AgentTags::ComputeDomainBits(const Agent& agent) const {
  uint64_t bits = 0;
  for (const auto& [map, offset] : maps_) {
    if (const Domain* domain = map->Find(agent.slot)) bits |= GetDomainBit(offset, *domain);
  }
  return bits;
}

}  // namespace allot
