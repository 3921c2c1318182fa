#include "examples/training_scheduler.h"

#include <absl/strings/str_cat.h>

#include <utility>

namespace allot::examples {
namespace {

constexpr Duration kExplainDelay = std::chrono::milliseconds(500);
constexpr Duration kResizeRetry = std::chrono::seconds(5);

}  // namespace

TrainingScheduler::TrainingScheduler(Identity identity, const Training& training)
    : Scheduler(std::move(identity), /*takes_offers=*/false),
      training_(training),
      first_size_(QuantitiesFromText(training.first_size).value()),
      later_size_(QuantitiesFromText(training.later_size).value()) {}

void TrainingScheduler::OnJoined() { asked_ = false; }

void TrainingScheduler::OnLaunch(const v1::Task& task) {
  if (running().size() != training_.workers) return;
  log_callback(
      absl::StrCat("has all ", training_.workers, " workers", task.loan() ? ", on loan" : ""));
  if (!later_size_.empty()) ResizeAfter(training_.warm_up);
}

void TrainingScheduler::OnEnded(const v1::Ended& ended) {
  asked_ = false;
  if (ended.reason() == v1::Ended::EXITED) {
    if (!std::exchange(done_, true)) log_callback("has finished training");
  } else if (ended.reason() != v1::Ended::WITHDRAWN && !std::exchange(restarting_, true)) {
    log_callback(ended.reason() == v1::Ended::EVICTED ? "was evicted, and asks again"
                                                      : "lost a worker, and starts over");
  }
}

// A real trainer saves a checkpoint in the grace period. The master then has the workers killed.
void TrainingScheduler::OnEviction(const v1::Eviction& eviction) {
  if (std::exchange(warned_, true)) return;
  log_callback(absl::StrCat("must make room for ", eviction.for_role(), " within ",
                            eviction.grace_seconds(), " s"));
}

void TrainingScheduler::OnRefusal(const v1::Event& event, const v1::Refusal& refusal) {
  if (!event.has_resize() || refusal.code() != v1::Refusal::CONFLICT || resize_at_) return;
  log_callback("cannot resize yet: " + refusal.reason());
  ResizeAfter(kResizeRetry);
}

void TrainingScheduler::OnAnswer(const v1::Answer& answer) {
  const auto& reasons = answer.explanation().reasons();
  if (!reasons.empty()) log_callback("waits. Why? " + reasons[0].sentence());
}

void TrainingScheduler::ReconcileTasks() {
  if (done_) return;
  if (restarting_) {
    for (const auto& [id, task] : running()) Kill(id);
    if (!running().empty()) return;
    restarting_ = warned_ = false;
  }
  if (running().size() < training_.workers) {
    if (!std::exchange(asked_, true)) AskForMissingWorkers();
  } else if (resize_at_ && *resize_at_ <= now()) {
    ResizeWorkers();
  }
}

// All in one request, so that no run sees a part of the gang. An ask that is there already is
// refused, which does no harm.
void TrainingScheduler::AskForMissingWorkers() {
  std::string worker;
  for (size_t i = 1; i <= training_.workers; ++i) {
    const std::string id = absl::StrCat("worker-", i);
    if (running().contains(id)) continue;
    v1::Ask& ask = *Send().mutable_ask();
    ask.set_task(worker = id);
    ask.set_gang("workers");
    *ask.mutable_size() = first_size_;
  }
  After(kExplainDelay, [this, worker] {
    if (!running().contains(worker)) Send().mutable_explain()->set_task(worker);
  });
}

void TrainingScheduler::ResizeWorkers() {
  resize_at_.reset();
  log_callback("resizes its workers to " + training_.later_size);
  for (const auto& [id, task] : running()) {
    v1::Resize& resize = *Send().mutable_resize();
    resize.set_task(id);
    *resize.mutable_size() = later_size_;
  }
}

void TrainingScheduler::ResizeAfter(Duration delay) {
  resize_at_ = now() + delay;
  After(delay);
}

}  // namespace allot::examples
