#pragma once

#include <absl/container/btree_map.h>
#include <allot/time.h>

#include <utility>

namespace allot {

struct Timer {
  Time due = kNever;
  uint64_t sequence_number = 0;  // orders equal deadlines deterministically
};

// At most one deadline for each T. Set it to kNever before the T is destroyed.
template <class T, Timer T::* kTimer>
class TimerQueue {
 public:
  Time next_deadline() const { return queue_.empty() ? kNever : queue_.begin()->first.first; }

  void Set(T& owner, Time due) {
    Timer& timer = owner.*kTimer;
    if (timer.due == due) return;
    if (timer.due != kNever) queue_.erase({timer.due, timer.sequence_number});
    timer = {due, ++last_sequence_number_};
    if (due != kNever) queue_.insert(queue_.end(), {{due, timer.sequence_number}, &owner});
  }

  // Removes and returns an owner whose deadline is at or before `now`, or returns null.
  T* PopDue(Time now) {
    if (next_deadline() > now) return nullptr;
    T* owner = queue_.begin()->second;
    Set(*owner, kNever);
    return owner;
  }

 private:
  absl::btree_map<std::pair<Time, uint64_t>, T*> queue_;
  uint64_t last_sequence_number_ = 0;
};

}  // namespace allot
