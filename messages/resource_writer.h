#pragma once

#include <absl/container/flat_hash_map.h>
#include <allot/parcel.h>
#include <allot/translate.h>

#include <array>

namespace allot {

// The Resource messages that one allocator has sent recently. Consecutive runs offer the same
// values, so each is built once and then aliased. It holds no reference into the catalog.
class ResourceMessageCache {
 public:
  explicit ResourceMessageCache(const Catalog& catalog) : catalog_(catalog) {}

  // Lets `parcel` alias the results of GetMessage(), until the next call.
  template <class Parent>
  void RetainIn(Parcel<Parent>& parcel) {
    ResetIfOversized();
    parcel.KeepAlive(arena_);
  }
  const v1::Resource& GetMessage(const Resource& resource);

 private:
  struct Key {
    uint64_t kind = 0;  // its serial
    Amount amount = 0;
    RefPtr<const DiscreteValue> elements;

    bool operator==(const Key& other) const;
  };
  struct KeyHash {
    size_t operator()(const Key& key) const;
  };
  struct Entry {
    Key key;
    v1::Resource* message = nullptr;
  };

  void ResetIfOversized();

  const Catalog& catalog_;
  Parcel<v1::Resource> arena_;  // only its arena is used
  // Many kinds, such as volumes, only ever have one value, which needs no hashing.
  std::vector<Entry> first_by_kind_;
  absl::flat_hash_map<Key, v1::Resource*, KeyHash> others_;
};

// Writes Resources, which outlive it, into the fields of one parcel.
class ResourceWriter {
 public:
  template <class Parent>
  ResourceWriter(ResourceMessageCache& cache, Parcel<Parent>& parcel) : cache_(cache) {
    cache.RetainIn(parcel);
  }

  void Write(const Resources& resources, ResourceMessages& messages);

 private:
  struct RecentWrite {
    const Resource* storage = nullptr;
    const ResourceMessages* messages = nullptr;
  };

  ResourceMessageCache& cache_;
  std::array<RecentWrite, 256> recent_;
};

}  // namespace allot
