// This machine's agent: it runs one attempt of a job for each launch, and reports its end.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>

#include "jobs/master/host.h"
#include "jobs/master/machine.h"
#include "jobs/master/run_directory.h"

namespace allot::jobs {

// It never runs a launch's payload, because a TCP peer can set that.
class LocalAgent {
 public:
  class Delegate {
   public:
    virtual ~Delegate() = default;
    // Returns the attempt to start, or std::nullopt if the task is not a queued job.
    virtual std::optional<RunRecord> PrepareRun(const v1::Launch& launch) = 0;
    // The processes have ended, and the master has freed the task's id and resources. The run file
    // remains until RemoveRun().
    virtual void OnRunEnded(const RunRecord& record) = 0;
  };
  using SendRequest = std::function<void(Parcel<v1::Request>)>;

  LocalAgent(Host& host, Delegate& delegate, RunDirectory& directory)
      : host_(host), delegate_(delegate), directory_(directory) {}

  // Takes over an active run of an earlier master. Call it before Register().
  void AdoptRun(RunRecord record);
  // `send` sends as this agent's actor, whose messages the caller passes to the methods below.
  void Register(const Machine& machine, SendRequest send,
                std::function<void(const absl::Status&)> on_result);
  void OnUpdates(const v1::Updates& updates);
  void OnReply(const v1::Reply& reply);
  void OnRunClosed(RunId id);
  bool is_dismissed() const { return is_dismissed_; }

 private:
  struct Run {
    RunRecord record;
    bool has_file = false;
    bool is_charged = true;  // by the master
    std::optional<v1::Ended::Reason> stop_reason;
  };

  template <class Message>
  Run* FindRun(const Message& message);
  Run* FindRun(RunId id);
  void OnLaunch(const v1::Launch& launch);
  void Start(RunId id);
  void RetryStart(RunId id, const absl::Status& cause);
  void Stop(Run* run, v1::Ended::Reason reason);
  void SendStopSignal(RunId id);
  void ReportEnd(Run& run);
  void ReportEnd(const RunRecord& record);
  void Release(Run& run);
  void SendReports();

  Host& host_;
  Delegate& delegate_;
  RunDirectory& directory_;
  SendRequest send_;
  std::function<void(const absl::Status&)> on_registered_;
  absl::flat_hash_map<uint64_t, Run> runs_;  // by job
  Parcel<v1::Request> unsent_reports_;
  bool is_awaiting_reply_ = false;  // one request at a time, so that none is refused as BUSY
  bool is_dismissed_ = false;
};

}  // namespace allot::jobs
