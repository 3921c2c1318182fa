#include "jobs/master/database_writer.h"

#include <absl/strings/str_cat.h>
#include <glog/logging.h>
#include <unistd.h>

namespace allot::jobs {

std::string GetLogPath(const std::string& directory, uint64_t job) {
  return absl::StrCat(directory, "/logs/", job, ".log");
}

DatabaseWriter::DatabaseWriter(std::unique_ptr<Database> database, std::string directory,
                               Host& host)
    : database_(std::move(database)), directory_(std::move(directory)), host_(host) {}

DatabaseWriter::~DatabaseWriter() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void DatabaseWriter::TryCommit(Write write, std::function<void(const absl::Status&)> on_result) {
  const std::lock_guard lock(mutex_);
  queue_.push_back({.write = std::move(write), .on_result = std::move(on_result)});
  is_urgent_ = true;
  changed_.notify_one();
}

void DatabaseWriter::Enqueue(Write write, std::function<void()> on_commit) {
  const std::lock_guard lock(mutex_);
  queue_.push_back({.write = std::move(write), .on_commit = std::move(on_commit)});
  if (queue_.size() == 1) changed_.notify_one();
}

size_t DatabaseWriter::CountPendingWrites() {
  const std::lock_guard lock(mutex_);
  return queue_.size() + batch_size_;
}

void DatabaseWriter::RunLoop() {
  std::vector<PendingWrite> batch;
  for (bool is_last = false; !is_last;) {
    std::unique_lock lock(mutex_);
    batch_size_ = batch.size();
    changed_.wait(lock, [&] { return is_stopping_ || !queue_.empty() || !batch.empty(); });
    changed_.wait_for(lock, std::chrono::milliseconds(is_failing_ ? 1000 : 100),
                      [&] { return is_stopping_ || is_urgent_; });
    std::ranges::move(std::exchange(queue_, {}), std::back_inserter(batch));
    batch_size_ = batch.size();
    is_urgent_ = false;
    is_last = is_stopping_;
    lock.unlock();
    if (!batch.empty()) CommitBatch(batch);
  }
}

void DatabaseWriter::CommitBatch(std::vector<PendingWrite>& batch) {
  absl::Status status;
  try {
    std::vector<uint64_t> expired_jobs;
    database_->Commit([&] {
      for (const PendingWrite& pending : batch) pending.write(*database_);
      expired_jobs = database_->DeleteExpiredRows();
    });
    for (const uint64_t job : expired_jobs) unlink(GetLogPath(directory_, job).c_str());
  } catch (const SQLite::Exception& error) {
    status = absl::DataLossError(
        absl::StrCat("cannot write the database in ", directory_, ": ", error.what()));
    LOG_IF(ERROR, !is_failing_) << status.message();
  }
  is_failing_ = !status.ok();
  std::vector<PendingWrite> retries;
  for (PendingWrite& pending : batch) {
    if (pending.on_result) {
      host_.Post(std::bind_front(std::move(pending.on_result), status));
    } else if (!status.ok()) {
      retries.push_back(std::move(pending));
    } else if (pending.on_commit) {
      host_.Post(std::move(pending.on_commit));
    }
  }
  batch = std::move(retries);
}

}  // namespace allot::jobs
