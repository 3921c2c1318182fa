// Follows the task events of all schedulers, and samples why asks wait.
#pragma once

#include <absl/container/btree_map.h>
#include <jobs/jobs.pb.h>

#include <string>
#include <vector>

#include "jobs/master/host.h"

namespace allot::jobs {

// Sets the outcome, exit code, signal and message.
void SetOutcome(v1::Ended::Reason reason, const v1::ExitStatus& status, HistoryEntry& entry);

// Adds the event that tells a new allocator of the task, if it ran.
void AddFinishedTaskEvent(const HistoryEntry& entry, v1::Request& request);

class TaskTracker {
 public:
  explicit TaskTracker(Host& host) : host_(host) {}

  // Returns the task's entry if the event is its end.
  std::optional<HistoryEntry> Apply(const v1::TaskEvent& event);
  // The code that was sampled most often, or an empty string.
  std::string GetWaitReason(const std::string& framework, const std::string& task) const;
  // The running tasks, and then the waiting ones.
  std::vector<HistoryEntry> ListUnfinishedTasks() const;

 private:
  using Key = std::pair<std::string, std::string>;  // framework, task
  struct TrackedTask {
    std::string GetWaitReason() const;

    std::string packed_entry;
    std::vector<std::pair<std::string, uint32_t>> sample_counts;  // by reason code
  };

  void ScheduleSample(Duration delay);
  void SampleWaitReasons();
  void CountSamples(const v1::Reply& reply);

  Host& host_;
  absl::btree_map<Key, TrackedTask> waiting_;
  absl::btree_map<Key, TrackedTask> running_;
  Key last_sampled_;
  bool is_sampling_ = false;
};

}  // namespace allot::jobs
