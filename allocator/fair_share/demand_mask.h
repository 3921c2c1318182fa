// What a subtree of the fair order demands, as bits. A traversal skips subtrees without the bits
// that it searches for.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace allot {

// Selectors, and ask classes, share bits when there are many, so a set bit may be a false positive.
class DemandMask {
 public:
  static constexpr uint32_t kSelectorBits = 192;
  static constexpr uint32_t kAskClassBits = 58;

  // A role membership that takes offers, by the index of its selector.
  static DemandMask ForSelector(uint32_t index) { return MakeBit(index % kSelectorBits); }
  // `indexes` is a bit set of selector indexes.
  static DemandMask ForSelectors(std::span<const uint64_t> indexes) {
    DemandMask mask;
    for (size_t i = 0; i < indexes.size(); ++i) mask.words_[i % kAskWord] |= indexes[i];
    return mask;
  }
  static DemandMask AnySelector() { return DemandMask({kAll, kAll, kAll, 0}) | MinimumFilter(); }
  // An ask group, by the index of its class.
  static DemandMask ForAskClass(uint32_t index) {
    return MakeBit(kSelectorBits + index % kAskClassBits);
  }
  static DemandMask AnyAskClass() { return DemandMask({0, 0, 0, kAll >> (64 - kAskClassBits)}); }

  // A role membership that must be evaluated against clean agents too.
  static DemandMask FullScan() { return MakeBit(kFirstFlag); }
  // An ask group that has waited for `preempt_after`.
  static DemandMask Preemption() { return MakeBit(kFirstFlag + 1); }
  // An ask group that has waited for `hold_after`, and has no nomination.
  static DemandMask Hold() { return MakeBit(kFirstFlag + 2); }
  // An ask group that may fit although its class fits no agent: on its held agents, for example.
  static DemandMask HoldReady() { return MakeBit(kFirstFlag + 3); }
  // A role membership that can use only agents with a minimum amount free. It replaces the
  // membership's other bits.
  static DemandMask MinimumFilter() { return MakeBit(kFirstFlag + 4); }
  // Any ask group of an active framework that has not preempted, even if it is skipped.
  static DemandMask Waiting() { return MakeBit(kFirstFlag + 5); }

  DemandMask() = default;

  bool Intersects(const DemandMask& other) const {
    uint64_t common = 0;
    for (size_t i = 0; i < words_.size(); ++i) common |= words_[i] & other.words_[i];
    return common != 0;
  }
  bool operator==(const DemandMask& other) const {
    uint64_t different = 0;
    for (size_t i = 0; i < words_.size(); ++i) different |= words_[i] ^ other.words_[i];
    return different == 0;
  }
  DemandMask& operator|=(const DemandMask& other) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
  }
  friend DemandMask operator|(DemandMask left, const DemandMask& right) { return left |= right; }
  void Remove(const DemandMask& other) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] &= ~other.words_[i];
  }

 private:
  static constexpr uint64_t kAll = ~uint64_t{0};
  static constexpr size_t kAskWord = kSelectorBits / 64;
  static constexpr uint32_t kFirstFlag = kSelectorBits + kAskClassBits;

  explicit DemandMask(const std::array<uint64_t, 4>& words) : words_(words) {}
  static DemandMask MakeBit(uint32_t bit) {
    DemandMask mask;
    mask.words_[bit / 64] = uint64_t{1} << bit % 64;
    return mask;
  }

  std::array<uint64_t, 4> words_{};
};

}  // namespace allot
