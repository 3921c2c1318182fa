// Schedulers whose tasks end, or are evicted, and who then ask for the same again.
#pragma once

#include <map>

#include "tests/allocator/test_allocator.h"

namespace allot::test {

class ChurnWorkload {
 public:
  static constexpr Duration kGrace = 10s;

  // A task runs for between half and all of `max_runtime`.
  ChurnWorkload(TestAllocator& allocator, RandomGenerator& random, std::chrono::seconds max_runtime)
      : allocator_(allocator),
        random_(random),
        max_runtime_(static_cast<int>(max_runtime.count())) {}

  // Submits an ask, or a gang of `members`, that is resubmitted whenever it ends.
  void SubmitRecurringJob(const std::string& framework, const Quantities& size,
                          uint32_t members = 1) {
    const std::string id = StrCat("job", next_job_++);
    const AskSpec ask{
        framework, id, size, "", members, random_.UniformInt(0, 1), members > 1 ? id : ""};
    EXPECT_OK(allocator_.Ask(ask));
    jobs_[id] = {ask};
  }

  void Advance(Duration by) {
    allocator_.Advance(by);
    std::vector<AskSpec> ended;
    for (const auto& [id, job] : jobs_) {
      if (job.end <= allocator_.now()) ended.push_back(job.ask);
    }
    for (const AskSpec& ask : ended) {
      for (uint32_t i = 1; i <= ask.count; ++i) {
        EXPECT_OK(allocator_.Finish(ask.framework, StrCat(ask.task, "-", i)));
      }
      jobs_.erase(ask.task);
      SubmitRecurringJob(ask.framework, ask.size, ask.count.value_or(1));
    }
  }

  Effects Run() {
    Effects effects = allocator_.RunAndAudit();
    for (const PlacedTask& placed : effects.placements) {
      EndWithin(placed.task, 1s * random_.UniformInt(max_runtime_ / 2, max_runtime_));
    }
    for (const Eviction& eviction : effects.evictions) EndWithin(eviction.task, kGrace);
    return effects;
  }

 private:
  struct Job {
    AskSpec ask;
    Time end = Time::max();
  };

  void EndWithin(const std::string& task, Duration time) {
    const auto job = jobs_.find(task.substr(0, task.find('-')));
    if (job != jobs_.end()) job->second.end = std::min(job->second.end, allocator_.now() + time);
  }

  TestAllocator& allocator_;
  RandomGenerator& random_;
  const int max_runtime_;
  std::map<std::string, Job> jobs_;
  int next_job_ = 0;
};

inline bool HasPlacementFor(const Effects& effects, absl::string_view framework) {
  return std::ranges::count(effects.placements, framework, &PlacedTask::framework) > 0;
}

}  // namespace allot::test
