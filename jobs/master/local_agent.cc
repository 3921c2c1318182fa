#include "jobs/master/local_agent.h"

#include <absl/strings/numbers.h>
#include <allot/translate.h>
#include <glog/logging.h>

#include "jobs/transport.h"

namespace allot::jobs {
namespace {

RunId GetRunId(const RunRecord& record) { return {record.job(), record.attempt()}; }

}  // namespace

template <class Message>
LocalAgent::Run* LocalAgent::FindRun(const Message& message) {
  uint64_t job = 0;
  const auto found = absl::SimpleAtoi(message.task(), &job) ? runs_.find(job) : runs_.end();
  if (found == runs_.end()) return nullptr;
  const v1::Task& task = found->second.record.launch().task();
  const bool is_match = task.framework() == message.framework() && task.task() == message.task();
  return is_match ? &found->second : nullptr;
}

LocalAgent::Run* LocalAgent::FindRun(RunId id) {
  const auto found = runs_.find(id.job);
  const bool is_match = found != runs_.end() && found->second.record.attempt() == id.attempt;
  return is_match ? &found->second : nullptr;
}

void LocalAgent::AdoptRun(RunRecord record) {
  const uint64_t job = record.job();
  runs_[job] = {.record = std::move(record), .has_file = true};
}

void LocalAgent::Register(const Machine& machine, SendRequest send,
                          std::function<void(const absl::Status&)> on_result) {
  send_ = std::move(send);
  on_registered_ = std::move(on_result);
  v1::RegisterAgent& report = *unsent_reports_.edit().add_events()->mutable_register_agent();
  *report.mutable_agent() = machine.agent;
  for (const auto& [job, run] : runs_) *report.add_tasks() = run.record.launch();
  SendReports();
}

void LocalAgent::OnUpdates(const v1::Updates& updates) {
  for (const v1::Launch& launch : updates.launches()) OnLaunch(launch);
  for (const v1::Eviction& eviction : updates.evictions()) {
    const bool is_timed_out = eviction.reason() == v1::Eviction::TIME_LIMIT;
    Stop(FindRun(eviction), is_timed_out ? v1::Ended::TIMED_OUT : v1::Ended::EVICTED);
  }
  for (const v1::Kill& kill : updates.kills()) Stop(FindRun(kill), v1::Ended::KILLED);
  for (const v1::Ended& ended : updates.ended()) {
    if (Run* run = FindRun(ended)) {
      run->is_charged = false;
      Stop(run, v1::Ended::KILLED);
      if (run->record.end_time() > 0) Release(*run);
    }
  }
  if (updates.has_dismissed()) {
    LOG(ERROR) << "the local agent was removed or replaced: no job starts until a restart";
    is_dismissed_ = true;
    std::vector<RunId> ids;
    for (const auto& [job, run] : runs_) ids.push_back(GetRunId(run.record));
    for (const RunId id : ids) {
      Run& run = *FindRun(id);
      run.is_charged = false;
      if (run.record.end_time() > 0) Release(run);
    }
  }
}

void LocalAgent::OnReply(const v1::Reply& reply) {
  is_awaiting_reply_ = false;
  SendReports();
  if (const auto on_result = std::exchange(on_registered_, nullptr)) {
    on_result(reply.refusals().empty() ? absl::OkStatus() : ToStatus(reply.refusals(0)));
  }
}

void LocalAgent::OnLaunch(const v1::Launch& launch) {
  if (std::optional<RunRecord> record = delegate_.PrepareRun(launch)) {
    const RunId id = GetRunId(*record);
    runs_[id.job] = {.record = *std::move(record)};
    return Start(id);
  }
  RunRecord refusal;
  *refusal.mutable_launch() = launch;
  refusal.mutable_exit_status()->set_exit_code(126);
  refusal.mutable_exit_status()->set_message("the local agent runs only jobs from allot submit");
  ReportEnd(refusal);
}

void LocalAgent::Start(RunId id) {
  Run& run = *FindRun(id);
  if (run.stop_reason) {
    run.record.set_end_reason(*run.stop_reason);
    run.record.set_end_time(GetUnixTime());
    return ReportEnd(run);
  }
  const absl::Status status = directory_.StartRun(run.record);
  run.has_file = status.ok();
  if (!status.ok()) RetryStart(id, status);
}

void LocalAgent::RetryStart(RunId id, const absl::Status& cause) {
  LOG_EVERY_N(WARNING, 100) << "job " << id.job << " cannot start yet: " << cause.message();
  host_.PostAfter(std::chrono::seconds(1), [this, id] { Start(id); });
}

void LocalAgent::Stop(Run* run, v1::Ended::Reason reason) {
  if (run == nullptr || run->stop_reason) return;
  run->stop_reason = reason;
  SendStopSignal(GetRunId(run->record));
}

void LocalAgent::SendStopSignal(RunId id) {
  const Run* run = FindRun(id);
  if (run == nullptr || !run->has_file || !run->stop_reason) return;
  if (directory_.StopRun(id, *run->stop_reason)) return;
  host_.PostAfter(std::chrono::milliseconds(20), [this, id] { SendStopSignal(id); });
}

void LocalAgent::OnRunClosed(RunId id) {
  Run* run = FindRun(id);
  if (run == nullptr || !run->has_file) return;
  const absl::StatusOr<RunState> state = directory_.ReadRun(id, /*is_closed=*/true);
  if (!state.ok()) return host_.PostAfter(std::chrono::seconds(1), [this, id] { OnRunClosed(id); });
  run->has_file = false;
  if (state->phase == RunState::Phase::kNeverStarted) {
    directory_.RemoveRun(id);
    return RetryStart(id, absl::UnavailableError("its process or its log cannot be created"));
  }
  run->record.set_end_reason(state->record.end_reason());
  run->record.set_end_time(state->record.end_time());
  *run->record.mutable_exit_status() = state->record.exit_status();
  ReportEnd(*run);
}

void LocalAgent::ReportEnd(Run& run) {
  if (run.is_charged) return ReportEnd(run.record);
  Release(run);
}

void LocalAgent::ReportEnd(const RunRecord& record) {
  v1::TaskEnded& report = *unsent_reports_.edit().add_events()->mutable_task_ended();
  report.set_framework(record.launch().task().framework());
  report.set_task(record.launch().task().task());
  report.set_serial(record.launch().serial());
  report.set_end_time(record.end_time());
  *report.mutable_exit_status() = record.exit_status();
  SendReports();
}

void LocalAgent::Release(Run& run) {
  const RunRecord record = std::move(run.record);
  runs_.erase(record.job());
  delegate_.OnRunEnded(record);
}

void LocalAgent::SendReports() {
  if (is_awaiting_reply_ || unsent_reports_->events().empty()) return;
  is_awaiting_reply_ = true;
  send_(std::exchange(unsent_reports_, {}));
}

}  // namespace allot::jobs
