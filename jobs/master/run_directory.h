// The run files of the local agent: see jobs/launcher.h.
#pragma once

#include <jobs/jobs.pb.h>

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "server/files.h"

namespace allot::jobs {

struct RunId {
  uint64_t job = 0;
  uint32_t attempt = 0;
};

struct RunState {
  enum class Phase : uint8_t { kNeverStarted, kActive, kEnded };
  Phase phase = Phase::kEnded;
  RunRecord record;  // LOST if it has ended and its monitor wrote no result
};

class RunDirectory {
 public:
  // `launcher_program` is the path of `allot`.
  RunDirectory(std::string path, std::string launcher_program)
      : path_(std::move(path)), launcher_program_(std::move(launcher_program)) {}
  ~RunDirectory();

  // From now on another thread calls `on_closed` for each run whose monitor has exited, including
  // the monitors of an earlier master.
  absl::Status Watch(std::function<void(RunId)> on_closed);
  std::vector<RunId> ListRuns() const;
  // `is_closed` is whether `on_closed` was called, which may precede the release of the lock.
  absl::StatusOr<RunState> ReadRun(RunId id, bool is_closed) const;

  // After an error there is no run file, and the command has not started.
  absl::Status StartRun(const RunRecord& record);
  // Returns false if the monitor cannot be signalled yet, so that the caller must retry.
  bool StopRun(RunId id, v1::Ended::Reason reason) const;
  void RemoveRun(RunId id) const;

 private:
  std::string GetPath(RunId id) const;
  absl::Status WriteAndSend(const UniqueFd& file, const RunRecord& record);
  absl::Status SpawnLauncher();
  void StopLauncher();

  std::string path_;
  std::string launcher_program_;
  UniqueFd launcher_socket_;
  pid_t launcher_pid_ = -1;
  UniqueFd inotify_;
  int watch_ = -1;
  std::thread watcher_;
};

}  // namespace allot::jobs
