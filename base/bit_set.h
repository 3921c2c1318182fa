#pragma once

#include <absl/container/inlined_vector.h>

#include <bit>
#include <cstdint>
#include <span>

namespace allot {

// A set of small integers.
class BitSet {
 public:
  size_t size() const {
    size_t count = 0;
    for (const uint64_t word : words_) count += std::popcount(word);
    return count;
  }
  bool Has(uint32_t bit) const {
    return bit / 64 < words_.size() && (words_[bit / 64] >> bit % 64 & 1) != 0;
  }

  void Set(uint32_t bit, bool present) {
    if (bit / 64 >= words_.size()) {
      if (!present) return;
      Extend(bit);
    }
    uint64_t& word = words_[bit / 64];
    word = (word & ~(uint64_t{1} << bit % 64)) | uint64_t{present} << bit % 64;
  }

  BitSet& operator|=(const BitSet& other) {
    if (words_.size() < other.words_.size()) words_.resize(other.words_.size());
    for (size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
  }
  void Clear() { words_.clear(); }

  // In increasing order.
  template <class Visit>
  void ForEach(Visit visit) const {
    uint32_t base = 0;
    for (uint64_t word : words_) {
      for (; word != 0; word &= word - 1) visit(base + std::countr_zero(word));
      base += 64;
    }
  }

  std::span<const uint64_t> words() const { return {words_.data(), words_.size()}; }

 private:
  [[gnu::noinline]] void Extend(uint32_t bit) { words_.resize(bit / 64 + 1); }

  absl::InlinedVector<uint64_t, 2> words_;
};

}  // namespace allot
