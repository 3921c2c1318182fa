// Commits writes in order, in shared transactions, on a thread of its own.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "jobs/master/database.h"
#include "jobs/master/host.h"

namespace allot::jobs {

std::string GetLogPath(const std::string& directory, uint64_t job);

class DatabaseWriter {
 public:
  using Write = std::function<void(Database&)>;

  // Also removes the logs in `directory` whose jobs are past the retention limit.
  DatabaseWriter(std::unique_ptr<Database> database, std::string directory, Host& host);
  // Makes one last attempt to commit.
  ~DatabaseWriter();

  // Commits now, with all earlier writes. After an error `write` is dropped.
  void TryCommit(Write write, std::function<void(const absl::Status&)> on_result);
  // Commits within 100 ms, and retries until it succeeds. `on_commit` may be null.
  void Enqueue(Write write, std::function<void()> on_commit);
  size_t CountPendingWrites();

 private:
  struct PendingWrite {
    Write write;
    std::function<void(const absl::Status&)> on_result;
    std::function<void()> on_commit;
  };

  void RunLoop();
  // Leaves in `batch` the writes to retry.
  void CommitBatch(std::vector<PendingWrite>& batch);

  std::unique_ptr<Database> database_;
  std::string directory_;
  Host& host_;
  bool is_failing_ = false;  // only the thread uses it

  std::mutex mutex_;  // guards the members below
  std::condition_variable changed_;
  std::vector<PendingWrite> queue_;
  size_t batch_size_ = 0;
  bool is_urgent_ = false;
  bool is_stopping_ = false;
  std::thread thread_{[this] { RunLoop(); }};
};

}  // namespace allot::jobs
