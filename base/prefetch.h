// Software prefetching. Agents are visited in random order, which defeats the hardware prefetcher.
#pragma once

#include <cstddef>

namespace allot {

inline void PrefetchLine(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // otherwise g++ removes every function that only prefetches
}

inline void PrefetchBytes(const void* start, size_t size) {
  constexpr size_t kCacheLine = 64;
  const auto* bytes = static_cast<const char*>(start);
  for (size_t offset = 0; offset < size; offset += kCacheLine) PrefetchLine(bytes + offset);
  PrefetchLine(bytes + size - 1);
}

// Prefetches `object` from its start to the end of `last`, which is one of its fields.
template <class Object, class Field>
void PrefetchUpTo(const Object& object, const Field& last) {
  PrefetchBytes(&object,
                reinterpret_cast<const char*>(&last + 1) - reinterpret_cast<const char*>(&object));
}

inline constexpr size_t kPrefetchStride = 3;

// For a loop that is at `position` of `size`: calls each stage with a later position, the first
// stage furthest ahead, so that each stage can read what the previous one prefetched.
template <class... Stages>
void PrefetchPipeline(size_t position, size_t size, const Stages&... stages) {
  size_t ahead = position + (sizeof...(Stages) + 1) * kPrefetchStride;
  (((ahead -= kPrefetchStride) < size ? stages(ahead) : void()), ...);
}

}  // namespace allot
