#include "jobs/master/job_scheduler.h"

#include <absl/strings/numbers.h>
#include <allot/translate.h>

#include <map>
#include <numeric>

#include "base/status.h"
#include "jobs/job_limits.h"
#include "jobs/master/job_messages.h"
#include "jobs/transport.h"

namespace allot::jobs {
namespace {

Response ListJobIds(const std::vector<uint64_t>& ids) {
  Response response;
  response.mutable_jobs()->Add(ids.begin(), ids.end());
  return response;
}

}  // namespace

JobScheduler::Job* JobScheduler::FindJob(uint64_t id) {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : &found->second;
}

JobScheduler::Job* JobScheduler::FindJob(const std::string& framework, const std::string& task) {
  uint64_t id = 0;
  Job* job = absl::SimpleAtoi(task, &id) && task == absl::StrCat(id) ? FindJob(id) : nullptr;
  return job != nullptr && GetFrameworkId(*job->submission) == framework ? job : nullptr;
}

absl::Status JobScheduler::Recover(uint64_t next_id, const std::vector<StoredJob>& jobs,
                                   v1::Request& startup) {
  next_id_ = next_id;
  for (const StoredJob& job : jobs) {
    jobs_.emplace(job.id, Job{job});
    if (frameworks_.insert(GetFrameworkId(*job.submission)).second) {
      AddFrameworkEvent(*job.submission, startup);
    }
  }
  for (const RunId id : runs_.ListRuns()) {
    Job* job = FindJob(id.job);
    ALLOT_ASSIGN_OR_RETURN(run, runs_.ReadRun(id, /*is_closed=*/false));
    if (job == nullptr || job->attempt != id.attempt ||
        run.phase == RunState::Phase::kNeverStarted) {
      runs_.RemoveRun(id);
      continue;
    }
    job->state = Job::State::kRunning;
    if (run.phase == RunState::Phase::kActive) {
      agent_.AdoptRun(std::move(run.record));
    } else {
      run.record.set_job(id.job);
      recovered_ends_.push_back(std::move(run.record));
    }
  }
  std::ranges::sort(recovered_ends_, {}, [](const RunRecord& run) { return run.end_time(); });
  for (const RunRecord& run : recovered_ends_) {
    AddFinishedTaskEvent(MakeHistoryEntry(*FindJob(run.job()), run), startup);
  }
  return absl::OkStatus();
}

void JobScheduler::Resume(LocalAgent::SendRequest send,
                          std::function<void(const absl::Status&)> on_result) {
  agent_.Register(config_.machine, std::move(send),
                  [this, on_result = std::move(on_result)](const absl::Status& status) {
                    on_result(status);
                    if (!status.ok()) return;
                    for (const RunRecord& run : std::exchange(recovered_ends_, {})) OnRunEnded(run);
                    std::map<uint64_t, std::vector<uint64_t>> unfiled_ids;  // by submission
                    std::vector<uint64_t> cancelled_ids;
                    for (const auto& [id, job] : jobs_) {
                      if (job.state == Job::State::kUnfiled)
                        unfiled_ids[job.first_id].push_back(id);
                      if (job.state == Job::State::kRunning && job.is_cancelled)
                        cancelled_ids.push_back(id);
                    }
                    KillJobs(cancelled_ids);
                    for (const auto& [first_id, ids] : unfiled_ids) FileAsks(ids, nullptr);
                  });
}

void JobScheduler::Submit(Submission message, Responder respond) {
  if (agent_.is_dismissed()) {
    return respond(FailedPreconditionError("the local agent was removed: restart the master"));
  }
  if (const absl::Status status = CheckSubmission(message, config_.machine); !status.ok()) {
    return respond(status);
  }
  if (jobs_.size() + CountJobs(message) > kMaxUnfinishedJobs) {
    return respond(OutOfRangeError("the queue would pass the limit of ", kMaxUnfinishedJobs,
                                   " unfinished jobs"));
  }
  message.set_submit_time(GetUnixTime());
  const auto submission = std::make_shared<const Submission>(std::move(message));
  std::vector<uint64_t> ids(CountJobs(*submission));
  std::iota(ids.begin(), ids.end(), std::exchange(next_id_, next_id_ + ids.size()));
  writer_.TryCommit(
      [ids, submission](Database& database) {
        database.InsertJobs(ids.front(), ids.size(), *submission);
      },
      [this, ids, submission, respond = std::move(respond)](const absl::Status& status) {
        if (!status.ok()) return respond(status);
        frameworks_.insert(GetFrameworkId(*submission));
        for (const uint64_t id : ids) {
          jobs_.emplace(id, Job{{.id = id, .first_id = ids.front(), .submission = submission}});
        }
        FileAsks(ids, respond);
      });
}

void JobScheduler::FileAsks(const std::vector<uint64_t>& ids, Responder respond) {
  std::vector<const StoredJob*> jobs;
  for (const uint64_t id : ids) {
    Job& job = *FindJob(id);
    if (job.is_cancelled) {
      EndWithoutRun(job, v1::Ended::WITHDRAWN, "");
    } else {
      job.state = Job::State::kQueued;
      jobs.push_back(&job);
    }
  }
  if (jobs.empty()) return;
  Parcel<v1::Request> request;
  AddFrameworkEvent(*jobs.front()->submission, request.edit());  // an operator may have removed it
  AddAskEvents(jobs, request.edit());
  host_.CallMaster(request,
                   [this, ids, request, respond = std::move(respond)](const v1::Reply& reply) {
                     absl::Status status;  // the first refusal is the cause of the others
                     for (const v1::Refusal& refusal : reply.refusals()) {
                       const v1::Event& event = request->events(static_cast<int>(refusal.event()));
                       if (!event.has_ask() && refusal.code() == v1::Refusal::IN_USE) continue;
                       status.Update(ToStatus(refusal));
                       Job* job = FindJob(event.ask().framework(), event.ask().task());
                       if (job != nullptr && job->state == Job::State::kQueued) {
                         EndWithoutRun(*job, v1::Ended::REJECTED, std::string(status.message()));
                       }
                     }
                     if (respond)
                       respond(status.ok() ? absl::StatusOr<Response>(ListJobIds(ids)) : status);
                   });
}

absl::StatusOr<std::vector<uint64_t>> JobScheduler::SelectJobs(const CancelRequest& request) {
  if (request.jobs().empty() && request.role().empty() && request.user().empty()) {
    return InvalidArgumentError("name the jobs to cancel by id, --role or --user");
  }
  for (const uint64_t id : request.jobs()) {
    if (id == 0 || id >= next_id_) return NotFoundError("there is no job ", id);
  }
  const absl::flat_hash_set<uint64_t> requested(request.jobs().begin(), request.jobs().end());
  std::vector<uint64_t> ids;
  for (const auto& [id, job] : jobs_) {
    const std::string role = job.submission->ask().role() + "/";
    if (!job.result && (requested.empty() || requested.contains(id)) &&
        (request.role().empty() || role.starts_with(request.role() + "/")) &&
        (request.user().empty() || request.user() == job.submission->user())) {
      ids.push_back(id);
    }
  }
  return ids;
}

void JobScheduler::Cancel(const CancelRequest& request, Responder respond) {
  const absl::StatusOr<std::vector<uint64_t>> ids = SelectJobs(request);
  if (!ids.ok()) return respond(ids.status());
  for (const uint64_t id : *ids) FindJob(id)->is_cancelled = true;
  KillJobs(*ids);
  writer_.TryCommit(
      [ids = *ids](Database& database) {
        for (const uint64_t id : ids) database.MarkCancelled(id);
      },
      [ids = *ids, respond = std::move(respond)](const absl::Status& status) {
        if (status.ok()) return respond(ListJobIds(ids));
        respond(absl::DataLossError(
            absl::StrCat("cancelled, but a restart may undo it: ", status.message())));
      });
}

void JobScheduler::KillJobs(std::span<const uint64_t> ids) {
  Parcel<v1::Request> request;
  for (const uint64_t id : ids) {
    v1::Kill& kill = *request.edit().add_events()->mutable_kill();
    kill.set_framework(GetFrameworkId(*FindJob(id)->submission));
    kill.set_task(absl::StrCat(id));
  }
  host_.CallMaster(request, [](const v1::Reply&) {});
}

JobScheduler::Job* JobScheduler::FindLastUnfinishedJob(const WaitRequest& request) {
  auto next =
      std::make_reverse_iterator(jobs_.lower_bound(request.first_job() + request.job_count()));
  for (; next != jobs_.rend() && next->first >= request.first_job(); ++next) {
    if (!next->second.result) return &next->second;
  }
  return nullptr;
}

JobScheduler::Results JobScheduler::ListResults(const WaitRequest& request) {
  if (FindLastUnfinishedJob(request) != nullptr) return std::nullopt;
  Results results(std::in_place);
  for (auto next = jobs_.lower_bound(request.first_job());
       next != jobs_.end() && next->first < request.first_job() + request.job_count(); ++next) {
    results->emplace(next->first, *next->second.result);
  }
  return results;
}

void JobScheduler::Wait(const WaitRequest& request,
                        const std::function<void(Results)>& on_results) {
  Job* job = FindLastUnfinishedJob(request);
  if (job == nullptr || !(request.timeout_seconds() > 0)) return on_results(ListResults(request));
  job->waiters.emplace_back([this, request, on_results] { on_results(ListResults(request)); });
  if (job->waiters.size() > 1) return;  // an earlier timer answers all of them
  const std::chrono::duration<double> timeout(std::min(request.timeout_seconds(), 1.0));
  host_.PostAfter(std::chrono::ceil<Duration>(timeout),
                  [this, id = job->id] { AnswerWaiters(id); });
}

void JobScheduler::AnswerWaiters(uint64_t id) {
  Job* job = FindJob(id);
  if (job == nullptr) return;
  for (const auto& answer : std::exchange(job->waiters, {})) answer();
}

bool JobScheduler::IsFinished(const HistoryEntry& entry) {
  const Job* job = FindJob(entry.framework(), entry.task());
  return job == nullptr || job->state == Job::State::kSaving;
}

void JobScheduler::OnAskWithdrawn(const HistoryEntry& entry) {
  Job* job = FindJob(entry.framework(), entry.task());
  if (job == nullptr || job->state != Job::State::kQueued) return;
  EndWithoutRun(*job, v1::Ended::WITHDRAWN, "", entry.wait_reason());
}

std::optional<RunRecord> JobScheduler::PrepareRun(const v1::Launch& launch) {
  const v1::Task& task = launch.task();
  Job* job = FindJob(task.framework(), task.task());
  if (job == nullptr || job->state != Job::State::kQueued) return std::nullopt;
  job->state = Job::State::kRunning;
  RunRecord record;
  record.set_job(job->id);
  record.set_attempt(job->attempt);
  *record.mutable_launch() = launch;
  *record.mutable_command() = MakeCommand(*job, config_.machine, task);
  record.set_log_path(GetLogPath(config_.directory, job->id));
  record.set_grace_seconds(ToSeconds(config_.eviction_grace));
  record.set_wait_reason(tracker_.GetWaitReason(task.framework(), task.task()));
  return record;
}

void JobScheduler::OnRunEnded(const RunRecord& record) {
  EndAttempt(*FindJob(record.job()), record);
}

void JobScheduler::EndWithoutRun(Job& job, v1::Ended::Reason reason, const std::string& message,
                                 const std::string& wait_reason) {
  RunRecord record;
  record.set_end_reason(reason);
  record.set_end_time(GetUnixTime());
  record.set_wait_reason(wait_reason);
  record.mutable_exit_status()->set_message(message);
  EndAttempt(job, record);
}

void JobScheduler::EndAttempt(Job& job, const RunRecord& record) {
  const HistoryEntry entry = MakeHistoryEntry(job, record);
  const RunId id = {job.id, job.attempt++};
  const bool has_failed = entry.outcome() == "failed" || entry.outcome() == "lost";
  const bool is_retried = has_failed && job.failure_count++ < job.submission->retries();
  const bool is_final =
      job.is_cancelled || (!is_retried && record.end_reason() != v1::Ended::EVICTED);
  job.state = Job::State::kSaving;
  if (is_final) {
    job.result = std::make_unique<HistoryEntry>(entry);
    AnswerWaiters(job.id);
  }
  writer_.Enqueue(
      [stored = static_cast<const StoredJob&>(job), entry, is_final](Database& database) {
        database.InsertTask(entry);
        if (!is_final) return database.UpdateAttempt(stored);
        database.InsertResult(stored.id, entry);
        database.DeleteJob(stored);
      },
      [this, id] { OnAttemptSaved(id); });
}

void JobScheduler::OnAttemptSaved(RunId id) {
  runs_.RemoveRun(id);
  if (FindJob(id.job)->result) {
    jobs_.erase(id.job);
  } else {
    FileAsks({id.job}, nullptr);
  }
}

}  // namespace allot::jobs
