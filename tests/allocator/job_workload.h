// Runs jobs with known run times through an allocator, and records when each starts.
#pragma once

#include <map>

#include "tests/allocator/test_allocator.h"

namespace allot::test {

class JobWorkload {
 public:
  struct Job {
    std::string framework;
    std::string size;
    Duration runtime{0};
    std::optional<Duration> time_limit;
    uint32_t member_count = 1;
    Time submit_time{0};
    std::optional<Time> start_time;
  };

  explicit JobWorkload(TestAllocator& allocator) : allocator_(allocator) {}

  // Returns the job's index. Its tasks are INDEX-1 and so on.
  size_t Submit(Job job) {
    AskSpec ask{job.framework, StrCat(jobs_.size()), ParseTestQuantities(job.size)};
    ask.count = job.member_count;
    ask.gang = job.member_count > 1 ? ask.task : "";
    ask.time_limit = job.time_limit;
    EXPECT_OK(allocator_.Ask(ask));
    job.submit_time = allocator_.now();
    jobs_.push_back(std::move(job));
    return jobs_.size() - 1;
  }

  // Runs the allocator now, and after each job that ends up to `end_time`. It calls after_run()
  // after each run.
  void RunUntil(Time end_time, const std::function<void()>& after_run = [] {}) {
    for (;;) {
      allocator_.Run();
      for (const PlacedTask& task : allocator_.TakeEffects().placements) {
        const size_t index = std::stoul(task.task);
        if (jobs_[index].start_time) continue;
        jobs_[index].start_time = allocator_.now();
        end_times_.emplace(allocator_.now() + jobs_[index].runtime, index);
      }
      after_run();
      if (allocator_.now() == end_time) return;
      allocator_.AdvanceTo(end_times_.empty() ? end_time
                                              : std::min(end_time, end_times_.begin()->first));
      while (!end_times_.empty() && end_times_.begin()->first == allocator_.now()) {
        FinishJob(end_times_.extract(end_times_.begin()).mapped());
      }
    }
  }

  const std::vector<Job>& jobs() const { return jobs_; }

 private:
  void FinishJob(size_t index) {
    for (uint32_t member = 1; member <= jobs_[index].member_count; ++member) {
      EXPECT_OK(allocator_.Finish(jobs_[index].framework, StrCat(index, "-", member)));
    }
  }

  TestAllocator& allocator_;
  std::vector<Job> jobs_;
  std::multimap<Time, size_t> end_times_;
};

}  // namespace allot::test
