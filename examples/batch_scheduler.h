// Packs a queue of equal tasks into offers. It suppresses while the queue is empty, and revives
// when work comes. A task that is lost or evicted goes back into the queue.
#pragma once

#include "examples/scheduler.h"

namespace allot::examples {

class BatchScheduler : public Scheduler {
 public:
  // `task_size` is text such as "cpus:1;mem:512".
  BatchScheduler(Identity identity, const std::string& task_size);

  // Queues the tasks JOB-1 to JOB-count. Call it before spawning, or through RunInPeerActor().
  void Submit(const std::string& job, int count);
  size_t unfinished() const { return unfinished_.size(); }

 private:
  void OnJoined() override { queue_ = unfinished_; }
  void OnLaunch(const v1::Task& task) override;
  void OnEnded(const v1::Ended& ended) override;
  std::vector<v1::Step> OnOffer(const v1::Offer& offer, Resources offered) override;
  void ReconcileTasks() override { SetOffersEnabled(!queue_.empty()); }

  Resources task_size_;
  std::set<std::string> unfinished_;
  std::set<std::string> queue_;
};

}  // namespace allot::examples
