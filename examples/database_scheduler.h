// Runs one task on a persistent volume. The first time it reserves resources and creates the
// volume. From then on they are offered to its role alone, so it comes back to its data after the
// task, the scheduler or the master restarts.
#pragma once

#include "examples/scheduler.h"

namespace allot::examples {

class DatabaseScheduler : public Scheduler {
 public:
  explicit DatabaseScheduler(Identity identity);

 private:
  void OnJoined() override;
  void OnLaunch(const v1::Task& task) override { volume_agent_ = task.agent(); }
  std::vector<v1::Step> OnOffer(const v1::Offer& offer, Resources offered) override;
  void ReconcileTasks() override { SetOffersEnabled(IsDown()); }

  bool IsDown() const { return running().empty() && launching().empty(); }

  Resources unreserved_;
  Resources reserved_;
  Resources volume_;
  Resources task_size_;       // the reserved resources, with their disk as the volume
  std::string volume_agent_;  // the volume's agent. A real scheduler keeps this on disk
  Time search_until_{0};
};

}  // namespace allot::examples
