#include <allot/allocator_actor.h>

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <vector>

#include "actors/allocator_service.h"
#include "actors/batch_messages.h"
#include "base/status.h"

namespace allot {
namespace {

using Elapsed = AllocatorService::Elapsed;
using TimerAtom = caf::atom_constant<caf::atom("timer")>;

class AllocatorActor final : public caf::event_based_actor, private AllocatorService::Host {
 public:
  AllocatorActor(caf::actor_config& config, Allocator allocator,
                 const AllocatorActorOptions& options, caf::actor subscriber, caf::actor metrics)
      : caf::event_based_actor(config),
        start_(clock().now()),
        subscriber_(std::move(subscriber)),
        metrics_(std::move(metrics)) {
    service_.emplace(std::move(allocator), options, static_cast<bool>(metrics_),
                     static_cast<Host&>(*this));
  }

  const char* name() const override { return "allot.allocator"; }

  caf::behavior make_behavior() override {
    InstallHandlers(*this);
    monitor(subscriber_);
    set_down_handler([this](const caf::down_msg&) { quit(); });
    ScheduleTimer();
    return {
        [this](const Parcel<v1::Request>& request) {
          Parcel<v1::Reply> reply = service_->Handle(*request);
          ScheduleTimer();
          return reply;
        },
        [this](const BatchRequest& batch) {
          batch_updates_.emplace();
          Parcel<v1::Reply> reply = service_->Handle(*batch.request);
          ScheduleTimer();
          return BatchResult{*std::exchange(batch_updates_, std::nullopt), std::move(reply)};
        },
        [this](TimerAtom, Elapsed::rep due) {
          std::erase(pending_timers_, Elapsed(due));
          service_->OnTimer();
          ScheduleTimer();
        },
    };
  }

  // Handles to an actor may outlive it, and must not keep its state and its peers.
  void on_exit() override {
    service_.reset();
    subscriber_ = metrics_ = nullptr;
  }

 private:
  Elapsed Now() override { return std::chrono::floor<Elapsed>(clock().now() - start_); }
  size_t CountWaitingRequests() override { return mailbox().size(); }
  void Publish(Parcel<v1::Updates> updates) override {
    if (batch_updates_) return batch_updates_->push_back(std::move(updates));
    send(subscriber_, std::move(updates));
  }
  void Publish(Parcel<v1::Snapshot> snapshot) override { send(metrics_, std::move(snapshot)); }

  // A timer that is already due goes to the end of the mailbox, so the queued requests share one
  // run.
  void ScheduleTimer() {
    const std::optional<Elapsed> deadline = service_->GetNextDeadline();
    if (!deadline) return;
    const Elapsed now = Now();
    // CAF's clock cannot represent limits::kMaxTime.
    const Elapsed due =
        *deadline <= now ? Elapsed(0) : std::min(*deadline, now + std::chrono::hours(24));
    if (!pending_timers_.empty() && pending_timers_.back() <= due) return;
    pending_timers_.push_back(due);
    if (*deadline <= now) {
      send(this, TimerAtom::value, due.count());
    } else {
      scheduled_send(this, start_ + due, TimerAtom::value, due.count());
    }
  }

  const caf::actor_clock::time_point start_;
  caf::actor subscriber_;
  caf::actor metrics_;
  std::optional<AllocatorService> service_;
  std::optional<std::vector<Parcel<v1::Updates>>> batch_updates_;  // during a BatchRequest
  // The earliest is last. CAF cannot cancel a timer, so an obsolete one fires and does nothing.
  std::vector<Elapsed> pending_timers_;
};

absl::Status CheckOptions(const AllocatorActorOptions& options) {
  if (!(options.recovery_factor >= 0 && options.recovery_factor <= 1)) {
    return InvalidArgumentError("recovery_factor must be between 0 and 1");
  }
  for (const Duration time : {options.recovery_timeout, options.snapshot_interval}) {
    if (time < Duration::zero() || time > limits::kMaxTime) {
      return OutOfRangeError("recovery_timeout and snapshot_interval must be between 0 and ",
                             FormatAmount(limits::kMaxTime.count()), " seconds");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<caf::actor> SpawnAllocator(caf::actor_system& system,
                                          const AllocatorActorOptions& options,
                                          caf::actor subscriber, caf::actor metrics) {
  if (!subscriber) return InvalidArgumentError("an allocator needs a subscriber");
  ALLOT_RETURN_IF_ERROR(CheckOptions(options));
  ALLOT_ASSIGN_OR_RETURN(allocator, Allocator::Create(options.allocator));
  return system.spawn<AllocatorActor>(std::move(allocator), options, std::move(subscriber),
                                      std::move(metrics));
}

}  // namespace allot
