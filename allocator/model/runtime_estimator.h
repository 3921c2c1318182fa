// Estimates run times from finished tasks, and derives from them when a waiting ask is overdue.
// docs/time.md describes the method.
#pragma once

#include <allot/events.h>

#include "allocator/resources/resource_vector.h"

namespace allot {

// The time limit of a task that has none.
inline constexpr Duration kNoTimeLimit = Duration::max();

// The properties by which tasks count as similar.
struct TaskProfile {
  TaskProfile(Duration limit, const ResourceVector& request, size_t member_count);

  Duration time_limit;
  uint64_t size_hash;
};

// Times are in seconds, and sizes are fractions of the cluster.
struct RuntimeEstimate {
  // kNoTimeLimit if it is unknown.
  Duration GetDuration() const;

  float runtime = 0;         // 0 if unknown
  float cost = 0;            // among equal priorities, the lowest goes first; 0 if unknown
  bool has_history = false;  // it is based on finished tasks, not on a time limit alone
};

// What is derived for a waiting ask when it is submitted.
struct BacklogEntry {
  Time overdue_time = kNever;
  float work = 0;  // its run time times its size
};

// The latest finished tasks of one user, or of one framework that has no user.
class RuntimeHistory : public Interned {
 public:
  bool empty() const { return samples_.empty(); }

 private:
  friend class RuntimeEstimator;
  struct Sample {
    TaskProfile profile;
    float runtime = 0;
  };
  static constexpr size_t kMaxSamples = 16;

  std::vector<Sample> samples_;  // the newest last
  double waiting_work_ = 0;
  bool is_retained_ = false;
};

class RuntimeEstimator {
 public:
  RefPtr<RuntimeHistory> GetHistory(absl::string_view framework, absl::string_view user);
  // Keeps `history` after its framework is removed, until kMaxRetained others have followed it.
  void Retain(const RefPtr<RuntimeHistory>& history);
  static void AddSample(RuntimeHistory& history, const TaskProfile& profile, Duration runtime);

  // `unit_size` is the size of all the asks that are placed together.
  static RuntimeEstimate Estimate(const RuntimeHistory& history, const TaskProfile& profile,
                                  double unit_size);
  BacklogEntry AddWaiting(RuntimeHistory& history, const RuntimeEstimate& estimate, double size,
                          Time submit_time);
  void RemoveWaiting(RuntimeHistory& history, const BacklogEntry& entry);

 private:
  static constexpr size_t kMaxRetained = 4096;

  InternTable<RuntimeHistory> histories_;
  std::vector<RefPtr<RuntimeHistory>> retained_;  // a ring buffer
  size_t retained_count_ = 0;
  double waiting_work_ = 0;
  double peak_waiting_work_ = 0;
};

// The wait after which an ask is overdue under `hold_after=auto`, at least.
inline constexpr Duration kMinAutoHoldAfter = std::chrono::seconds(60);

// Saturates at limits::kMaxTime.
Duration SecondsToDuration(double seconds);
inline double DurationToSeconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace allot
