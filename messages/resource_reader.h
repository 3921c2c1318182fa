#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/types/span.h>
#include <allot/translate.h>

#include <vector>

namespace allot {

// Turns messages into a catalog's Resources. It caches them by address, so a resource or a list
// that many fields alias is translated once. Call ClearCache() before the messages are freed.
class ResourceReader {
 public:
  explicit ResourceReader(Catalog& catalog) : catalog_(catalog) {}

  absl::StatusOr<Resources> Read(const ResourceMessages& messages);
  // Lets the catalog release the cached names. Returns whether the cache had entries.
  bool ClearCache();

 private:
  absl::Status AddPart(const v1::Resource& message);

  Catalog& catalog_;
  absl::flat_hash_map<const v1::Resource*, Resource> items_;
  absl::flat_hash_map<absl::Span<const v1::Resource* const>, Resources> lists_;
  // Reused, to avoid allocations.
  ResourceSpec spec_;
  std::vector<Resource> parts_;
};

}  // namespace allot
