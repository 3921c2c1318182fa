#include "actors/allocator_service.h"

#include <allot/translate.h>
#include <glog/logging.h>

#include <algorithm>

#include "base/status.h"
#include "messages/effect_messages.h"
#include "messages/event_applier.h"
#include "messages/queries.h"

namespace allot {
namespace {

using Seconds = std::chrono::duration<double>;

}  // namespace

AllocatorService::AllocatorService(Allocator allocator, const AllocatorActorOptions& options,
                                   bool sends_snapshots, Host& host)
    : allocator_(std::move(allocator)),
      schedule_(allocator_, options),
      host_(host),
      automatic_runs_(options.automatic_runs),
      sends_snapshots_(sends_snapshots),
      snapshot_interval_(options.snapshot_interval) {
  ScheduleRun();
}

Parcel<v1::Reply> AllocatorService::Handle(const v1::Request& request) {
  SyncClock();
  Parcel<v1::Reply> reply;
  reply.edit().set_request(request.id());
  EventApplier applier(allocator_);
  uint32_t index = 0;
  for (const v1::Event& event : request.events()) {
    applier.PrefetchAfter(index, request);
    const absl::Status status = Apply(event, index, applier, reply.edit());
    if (!status.ok()) {
      VLOG(1) << "Refused event " << index << " of request " << request.id() << ": " << status;
      AddRefusal(index, status, reply.edit());
    } else if (event.has_allocate() || allocator_.HasEffects()) {
      // An arena for each event would double the cost of a large request, so they share one.
      Parcel<v1::Updates> updates = event.has_allocate()
                                        ? Run(/*is_requested=*/true)
                                        : ToUpdates(allocator_.TakeEffects(), resource_cache_,
                                                    {reply, reply.Create<v1::Updates>()});
      updates.edit().mutable_cause()->set_request(request.id());
      updates.edit().mutable_cause()->set_event(index);
      host_.Publish(std::move(updates));
    }
    ++index;
  }
  event_count_ += index;
  backlog_ = request.backlog();
  changed_since_snapshot_ = true;
  ScheduleRun();
  return reply;
}

absl::Status AllocatorService::Apply(const v1::Event& event, uint32_t index, EventApplier& applier,
                                     v1::Reply& reply) {
  switch (event.event_case()) {
    case v1::Event::kAllocate:
      return schedule_.CheckMayRun();
    case v1::Event::kAdvance:
      return Advance(event.advance().seconds());
    case v1::Event::kPause:
      schedule_.Pause();
      return absl::OkStatus();
    case v1::Event::kResume:
      schedule_.Resume();
      return absl::OkStatus();
    case v1::Event::kRecover:
      return schedule_.Recover(event.recover().expected_agents());
    case v1::Event::kAwaitAgents:
      return schedule_.AwaitAgents(event.await_agents());
    case v1::Event::kDescribe:
      return Answer(event.describe(), index, reply);
    case v1::Event::kExplain:
      return Explain(event.explain(), index, reply);
    case v1::Event::kListAgents:
      return Answer(event.list_agents(), index, reply);
    case v1::Event::kListTasks:
      return Answer(event.list_tasks(), index, reply);
    case v1::Event::kListInverseOffers:
      return Answer(event.list_inverse_offers(), index, reply);
    case v1::Event::kAudit:
      return allocator_.Audit();
    default:
      ALLOT_RETURN_IF_ERROR(applier.Apply(event));
      has_input_since_run_ = true;
      if (event.has_add_agent()) schedule_.OnAgentAdded();
      return absl::OkStatus();
  }
}

template <class Query>
absl::Status AllocatorService::Answer(const Query& query, uint32_t index, v1::Reply& reply) {
  v1::Answer& answer = *reply.add_answers();
  answer.set_event(index);
  absl::Status status = AnswerQuery(query, allocator_, answer);
  if (!status.ok()) reply.mutable_answers()->RemoveLast();
  return status;
}

// The allocator does not know of pauses, so the reason for one is added here.
absl::Status AllocatorService::Explain(const v1::Explain& query, uint32_t index, v1::Reply& reply) {
  ALLOT_RETURN_IF_ERROR(Answer(query, index, reply));
  const std::optional<v1::Explanation::Reason> pause = schedule_.ExplainPause();
  if (!pause) return absl::OkStatus();
  auto& reasons = *reply.mutable_answers()->rbegin()->mutable_explanation()->mutable_reasons();
  if (!reasons.empty() && reasons[0].code() == "running") return absl::OkStatus();
  const auto is_clear = [](const auto& reason) { return reason.code() == "clear"; };
  reasons.erase(std::remove_if(reasons.begin(), reasons.end(), is_clear), reasons.end());
  *reasons.Add() = *pause;
  std::rotate(reasons.pointer_begin(), reasons.pointer_end() - 1, reasons.pointer_end());
  return absl::OkStatus();
}

absl::Status AllocatorService::Advance(double seconds) {
  if (automatic_runs_) return FailedPreconditionError("this allocator follows the real clock");
  ALLOT_ASSIGN_OR_RETURN(step, ToDuration(seconds));
  if (allocator_.now() + step > limits::kMaxTime) {
    return OutOfRangeError("the clock would pass the limit of ",
                           FormatAmount(limits::kMaxTime.count()), " seconds");
  }
  allocator_.AdvanceTo(allocator_.now() + step);
  return absl::OkStatus();
}

void AllocatorService::SyncClock() {
  if (!automatic_runs_) return;
  allocator_.AdvanceTo(std::chrono::floor<Time>(host_.Now()));
  // Such as evictions for time limits, which are due even while runs are paused.
  if (allocator_.HasEffects()) host_.Publish(ToUpdates(allocator_.TakeEffects(), resource_cache_));
}

void AllocatorService::ScheduleRun() {
  if (!automatic_runs_) return;
  const std::optional<Time> next = schedule_.GetNextRunTime();
  const Elapsed now = host_.Now();
  // An overdue run keeps its due time, from which its latency is measured.
  if (run_due_ && *run_due_ <= now && schedule_.CheckMayRun().ok()) return;
  run_due_.reset();
  if (next) run_due_ = std::max<Elapsed>(*next, now);
}

Parcel<v1::Updates> AllocatorService::Run(bool is_requested) {
  const Elapsed start = host_.Now();
  const bool had_work = std::exchange(has_input_since_run_, false) || allocator_.WantsRun();
  allocator_.Run();
  schedule_.OnRunFinished();
  const bool has_effects = allocator_.HasEffects();
  Parcel<v1::Updates> updates = ToUpdates(allocator_.TakeEffects(), resource_cache_);
  updates.edit().set_run(is_requested || has_effects);
  VLOG(1) << "A run made " << updates->offers_size() << " offers and placed "
          << updates->placements_size() << " asks";
  // An idle tick of the interval timer is not a run for the metrics.
  if (sends_snapshots_ && (had_work || updates->run())) {
    v1::Snapshot::Run& run = *snapshot_.edit().add_runs();
    run.set_seconds(Seconds(host_.Now() - start).count());
    run.set_latency_seconds(Seconds(start - std::min(start, run_due_.value_or(start))).count());
    run.set_offers(updates->offers_size());
    run.set_placements(updates->placements_size());
  }
  run_due_.reset();
  changed_since_snapshot_ = true;
  return updates;
}

std::optional<AllocatorService::Elapsed> AllocatorService::GetNextSnapshotTime() const {
  if (!sends_snapshots_ || !changed_since_snapshot_) return std::nullopt;
  return next_snapshot_time_;
}

std::optional<AllocatorService::Elapsed> AllocatorService::GetNextDeadline() const {
  std::optional<Elapsed> next = run_due_;
  const auto lower_to = [&](Elapsed time) { next = std::min(time, next.value_or(time)); };
  if (const std::optional<Elapsed> snapshot = GetNextSnapshotTime()) lower_to(*snapshot);
  // While runs are paused, the allocator's deadlines still need the clock to advance.
  const std::optional<Time> deadline = allocator_.NextDeadline();
  if (automatic_runs_ && deadline && *deadline > allocator_.now()) lower_to(*deadline);
  return next;
}

void AllocatorService::OnTimer() {
  const Elapsed now = host_.Now();
  SyncClock();
  if (run_due_ && *run_due_ <= now) {
    Parcel<v1::Updates> updates = Run(/*is_requested=*/false);
    if (updates->run()) host_.Publish(std::move(updates));
  }
  ScheduleRun();
  if (const auto due = GetNextSnapshotTime(); due && *due <= host_.Now()) SendSnapshot();
}

void AllocatorService::SendSnapshot() {
  v1::Snapshot& snapshot = snapshot_.edit();
  ToMessage(allocator_.TakeChanges(), allocator_.options(), *snapshot.mutable_changes());
  snapshot.set_events(event_count_);
  snapshot.set_waiting_requests(host_.CountWaitingRequests() + backlog_);
  host_.Publish(std::exchange(snapshot_, {}));
  changed_since_snapshot_ = false;
  next_snapshot_time_ = host_.Now() + snapshot_interval_;
}

}  // namespace allot
