// The queue of jobs: it files an ask for each, and decides what follows each attempt.
//
// A job is in the database before its ask is filed. An attempt's run file exists before its command
// starts, and is removed only after the attempt's end is in the database.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_set.h>

#include <span>

#include "jobs/master/database_writer.h"
#include "jobs/master/local_agent.h"
#include "jobs/master/task_tracker.h"

namespace allot::jobs {

using Responder = std::function<void(absl::StatusOr<Response>)>;

class JobScheduler final : private LocalAgent::Delegate {
 public:
  struct Config {
    Machine machine;
    std::string directory;
    Duration eviction_grace{0};
  };

  JobScheduler(Config config, Host& host, DatabaseWriter& writer, const TaskTracker& tracker,
               RunDirectory& runs)
      : config_(std::move(config)), host_(host), writer_(writer), tracker_(tracker), runs_(runs) {}

  // Matches the stored jobs with the run files, and adds the events that must precede Resume().
  absl::Status Recover(uint64_t next_id, const std::vector<StoredJob>& jobs, v1::Request& startup);
  // Registers the agent, and files the asks of the recovered jobs.
  void Resume(LocalAgent::SendRequest send, std::function<void(const absl::Status&)> on_result);

  void Submit(Submission submission, Responder respond);
  void Cancel(const CancelRequest& request, Responder respond);
  // The results by job id that may not be in the database yet; std::nullopt if a job is unfinished.
  using Results = std::optional<absl::btree_map<uint64_t, HistoryEntry>>;
  void Wait(const WaitRequest& request, const std::function<void(Results)>& on_results);

  // Whether the entry is an attempt of a job, whose history this class writes.
  bool IsJob(const HistoryEntry& entry) const { return frameworks_.contains(entry.framework()); }
  bool IsFinished(const HistoryEntry& entry);
  void OnAskWithdrawn(const HistoryEntry& entry);
  LocalAgent& agent() { return agent_; }

 private:
  struct Job : StoredJob {
    // In kSaving, the end of an attempt is being written.
    enum class State : uint8_t { kUnfiled, kQueued, kRunning, kSaving };
    State state = State::kUnfiled;
    std::unique_ptr<HistoryEntry> result;
    std::vector<std::function<void()>> waiters;
  };

  std::optional<RunRecord> PrepareRun(const v1::Launch& launch) override;
  void OnRunEnded(const RunRecord& record) override;

  Job* FindJob(uint64_t id);
  Job* FindJob(const std::string& framework, const std::string& task);
  Job* FindLastUnfinishedJob(const WaitRequest& request);
  Results ListResults(const WaitRequest& request);
  absl::StatusOr<std::vector<uint64_t>> SelectJobs(const CancelRequest& request);
  // `ids` belong to one submission. A job whose ask is refused ends as rejected.
  void FileAsks(const std::vector<uint64_t>& ids, Responder respond);
  void KillJobs(std::span<const uint64_t> ids);
  void EndWithoutRun(Job& job, v1::Ended::Reason reason, const std::string& message,
                     const std::string& wait_reason = "");
  void EndAttempt(Job& job, const RunRecord& record);
  void OnAttemptSaved(RunId id);
  void AnswerWaiters(uint64_t id);

  Config config_;
  Host& host_;
  DatabaseWriter& writer_;
  const TaskTracker& tracker_;
  RunDirectory& runs_;
  LocalAgent agent_{host_, *this, runs_};
  absl::btree_map<uint64_t, Job> jobs_;
  absl::flat_hash_set<std::string> frameworks_;
  std::vector<RunRecord> recovered_ends_;  // of the runs that ended without a master
  uint64_t next_id_ = 1;
};

}  // namespace allot::jobs
