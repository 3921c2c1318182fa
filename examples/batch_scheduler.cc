#include "examples/batch_scheduler.h"

#include <absl/strings/str_cat.h>

namespace allot::examples {

BatchScheduler::BatchScheduler(Identity identity, const std::string& task_size)
    : Scheduler(std::move(identity)), task_size_(Parse(task_size)) {}

void BatchScheduler::Submit(const std::string& job, int count) {
  for (int i = 1; i <= count; ++i) {
    const std::string task = absl::StrCat(job, "-", i);
    if (unfinished_.insert(task).second) queue_.insert(task);
  }
}

void BatchScheduler::OnLaunch(const v1::Task& task) {
  unfinished_.insert(task.task());  // it may be from an earlier scheduler
  queue_.erase(task.task());
}

void BatchScheduler::OnEnded(const v1::Ended& ended) {
  if (ended.reason() != v1::Ended::EXITED) {
    if (unfinished_.contains(ended.task())) queue_.insert(ended.task());
  } else if (unfinished_.erase(ended.task()) > 0 && unfinished_.empty()) {
    log_callback("has finished its work");
  }
}

std::vector<v1::Step> BatchScheduler::OnOffer(const v1::Offer& /*offer*/, Resources offered) {
  std::vector<v1::Step> steps;
  while (!queue_.empty() && offered.Contains(task_size_)) {
    steps.push_back(MakeLaunchStep(queue_.extract(queue_.begin()).value(), task_size_));
    offered -= task_size_;
  }
  return steps;
}

}  // namespace allot::examples
