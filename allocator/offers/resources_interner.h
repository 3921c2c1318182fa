#pragma once

#include <absl/hash/hash.h>
#include <allot/resources.h>

#include <array>

namespace allot {

// Makes equal Resources share their storage. Most agents have one of a few free values, so their
// offers and filters then allocate no memory, stay in the cache, and compare by address.
class ResourcesInterner {
 public:
  void operator()(Resources& resources) {
    if (resources.shares_storage()) return;
    size_t hash = 0;
    for (const Resource& part : resources) hash = absl::HashOf(hash, part.kind.get(), part.amount);
    Resources& cached = cache_[hash % cache_.size()];
    if (cached == resources) {
      resources = cached;
    } else {
      cached = resources;
    }
  }

 private:
  std::array<Resources, 256> cache_;  // direct-mapped
};

}  // namespace allot
