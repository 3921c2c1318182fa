// The latest lasting changes to agents, so that a search that failed can test only what is new.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace allot {

class ChangeLog {
 public:
  using Position = uint64_t;
  enum class Type : uint8_t {
    kAcquire,    // an allocation was added, or became preemptible
    kRelease,    // an allocation was removed, or was evicted
    kConfigure,  // the agent's total, usability or properties changed
  };
  struct Entry {
    uint32_t slot = 0;
    uint32_t branch = 0;  // the path index of the allocation's top-level role; not for kConfigure
    Type type = Type::kAcquire;
  };

  void Append(const Entry& entry) { entries_[end_++ % kCapacity] = entry; }
  Position end() const { return end_; }
  // Whether the entries from `position` on are still stored.
  bool HasEntriesFrom(Position position) const { return end_ - position <= kCapacity; }
  const Entry& operator[](Position position) const { return entries_[position % kCapacity]; }

  // Whether matches(entry) is true for an entry from `position` on, or some of those are lost.
  template <class Predicate>
  bool MayHaveMatch(Position position, Predicate matches) const {
    if (!HasEntriesFrom(position)) return true;
    while (position < end_ && !matches((*this)[position])) ++position;
    return position < end_;
  }

 private:
  static constexpr size_t kCapacity = 1024;

  std::vector<Entry> entries_{kCapacity};
  Position end_ = 0;
};

}  // namespace allot
