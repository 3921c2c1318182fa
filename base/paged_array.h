#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <bitset>
#include <cstdint>
#include <memory>

#include "base/prefetch.h"

namespace allot {

// Owns objects that are numbered sequentially. Objects with adjacent numbers share a page, and an
// object's address is stable.
template <class T>
class PagedArray {
 public:
  size_t size() const { return size_; }

  T* Find(uint64_t number) const {
    const auto found = pages_.find(number / kPageSize);
    if (found == pages_.end() || !found->second->in_use[number % kPageSize]) return nullptr;
    return &found->second->objects[number % kPageSize];
  }

  void Prefetch(uint64_t number) const {
    const auto found = pages_.find(number / kPageSize);
    if (found == pages_.end()) return;
    PrefetchLine(&found->second->in_use);
    PrefetchBytes(&found->second->objects[number % kPageSize], sizeof(T));
  }

  // `number` must not be in use.
  T& Add(uint64_t number, T object) {
    std::unique_ptr<Page>& page = pages_[number / kPageSize];
    if (!page) page = std::make_unique<Page>();
    page->in_use[number % kPageSize] = true;
    ++size_;
    return page->objects[number % kPageSize] = std::move(object);
  }

  void Erase(uint64_t number) {
    const auto entry = pages_.find(number / kPageSize);
    Page& page = *entry->second;
    page.objects[number % kPageSize] = T();
    page.in_use[number % kPageSize] = false;
    --size_;
    if (page.in_use.none()) pages_.erase(entry);
  }

 private:
  static constexpr size_t kPageSize = 16;
  struct Page {
    std::bitset<kPageSize> in_use;
    std::array<T, kPageSize> objects;
  };

  absl::flat_hash_map<uint64_t, std::unique_ptr<Page>> pages_;
  size_t size_ = 0;
};

}  // namespace allot
