// An unordered set whose elements store their own index, so that removal takes constant time.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <limits>
#include <utility>

namespace allot {

struct IndexedSetHook {
  static constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();
  uint32_t index = kNone;
};

// Owns its elements if Pointer is a unique_ptr.
template <class T, IndexedSetHook T::* kHook, class Pointer = T*>
class IndexedSet {
 public:
  bool empty() const { return elements_.empty(); }
  size_t size() const { return elements_.size(); }
  auto begin() const { return elements_.begin(); }
  auto end() const { return elements_.end(); }
  T& back() const { return *elements_.back(); }

  static bool Has(const T& element) { return (element.*kHook).index != IndexedSetHook::kNone; }

  // Does nothing if `element` is already in the set.
  void Add(Pointer element) {
    if (Has(*element)) return;
    ((*element).*kHook).index = static_cast<uint32_t>(elements_.size());
    elements_.push_back(std::move(element));
  }

  // Does nothing if `element` is not in the set.
  void Remove(T& element) {
    if (!Has(element)) return;
    const uint32_t index = (element.*kHook).index;
    (back().*kHook).index = index;
    (element.*kHook).index = IndexedSetHook::kNone;
    std::swap(elements_[index], elements_.back());
    elements_.pop_back();
  }

  T& Pop() {
    T& last = back();
    Remove(last);
    return last;
  }

 private:
  absl::InlinedVector<Pointer, 2> elements_;
};

}  // namespace allot
