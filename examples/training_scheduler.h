// Trains with a gang of workers, which it asks for instead of using offers. Once they have warmed
// up it resizes them in place. If one is lost or evicted it starts over, and while it waits it asks
// the master why.
#pragma once

#include <allot/translate.h>

#include "examples/scheduler.h"

namespace allot::examples {

struct Training {
  size_t workers = 4;
  std::string first_size = "cpus:2";
  std::string later_size;  // no resize, if empty
  Duration warm_up = std::chrono::seconds(1);
};

class TrainingScheduler : public Scheduler {
 public:
  TrainingScheduler(Identity identity, const Training& training);

  // Whether a worker has exited by itself, which ends the training.
  bool done() const { return done_; }

 private:
  void OnJoined() override;
  void OnLaunch(const v1::Task& task) override;
  void OnEnded(const v1::Ended& ended) override;
  void OnEviction(const v1::Eviction& eviction) override;
  void OnRefusal(const v1::Event& event, const v1::Refusal& refusal) override;
  void OnAnswer(const v1::Answer& answer) override;
  void ReconcileTasks() override;

  void AskForMissingWorkers();
  void ResizeWorkers();
  void ResizeAfter(Duration delay);

  Training training_;
  QuantityMessages first_size_;
  QuantityMessages later_size_;
  bool asked_ = false;
  bool restarting_ = false;
  bool warned_ = false;  // of an eviction
  bool done_ = false;
  std::optional<Time> resize_at_;
};

}  // namespace allot::examples
