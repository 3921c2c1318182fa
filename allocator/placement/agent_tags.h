// Bits that summarize the filters that an agent matches and the domains that it is in, so that a
// search of the agent index can skip whole subtrees.
#pragma once

#include <array>
#include <vector>

#include "allocator/model/cluster_state.h"

namespace allot {

// A hash combiner that gives the same result in every process, since decisions depend on it.
inline uint64_t MixHash(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 29;
}

// The bits that a subtree needs in order to contain a match.
struct TagQuery {
  // Requires one of `bits`. A requirement beyond the capacity is dropped, which only prunes less.
  void AddDomainBits(uint64_t bits) {
    if (domain_mask_count < domain_masks.size()) domain_masks[domain_mask_count++] = bits;
  }
  bool MayMatch(uint64_t subtree_filter_bits, uint64_t subtree_domain_bits) const {
    for (size_t i = 0; i < domain_mask_count; ++i) {
      if ((domain_masks[i] & subtree_domain_bits) == 0) return false;
    }
    return (filter_bits & ~subtree_filter_bits) == 0;
  }

  uint64_t filter_bits = 0;  // all are required
  std::array<uint64_t, 3> domain_masks{};
  size_t domain_mask_count = 0;
};

class AgentTags {
 public:
  // Gives bits to the commonest filters of the demand, and to the maps with few domains. Returns
  // true if the bits of agents may have changed.
  bool UpdateFilters(const DemandHistogram& demand);
  bool UpdateDomainMaps(const DomainTable& domains);

  // Returns 0 if `filter` is null or has no bit.
  uint64_t GetFilterBit(const AgentFilter* filter) const;
  // Returns none if `map` has no bits. Domains share bits if there are many.
  std::optional<uint32_t> FindDomainOffset(const DomainMap& map) const;
  static uint64_t GetDomainBit(uint32_t offset, const Domain& domain) {
    return uint64_t{1} << (offset + domain.index()) % 64;
  }

  uint64_t ComputeFilterBits(const Agent& agent) const;
  uint64_t ComputeDomainBits(const Agent& agent) const;

 private:
  struct TaggedMap {
    RefPtr<DomainMap> map;
    uint32_t offset = 0;
  };

  std::vector<RefPtr<AgentFilter>> filters_;  // by bit
  absl::flat_hash_map<const AgentFilter*, uint64_t> filter_bits_;
  std::vector<TaggedMap> maps_;
};

}  // namespace allot
