// The SQLite database of jobs and history. Every method throws SQLite::Exception for an I/O error.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>
#include <absl/container/node_hash_map.h>
#include <jobs/jobs.pb.h>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace allot::jobs {

// An unfinished job.
struct StoredJob {
  uint64_t id = 0;
  uint64_t first_id = 0;  // of its submission
  uint32_t attempt = 0;
  uint32_t failure_count = 0;
  bool is_cancelled = false;
  std::shared_ptr<const Submission> submission;
};

// One connection, for one thread at a time. Readers and the writer do not block each other.
class Database {
 public:
  enum class Mode : uint8_t { kRead, kWrite };
  // kWrite creates the database. Throws if its schema is newer than this release.
  Database(const std::string& path, Mode mode);

  // Calls `write` in a transaction, which is on disk when this returns.
  void Commit(const std::function<void()>& write);

  void InsertJobs(uint64_t first_id, uint64_t count, const Submission& submission);
  void UpdateAttempt(const StoredJob& job);
  void MarkCancelled(uint64_t job);
  void DeleteJob(const StoredJob& job);
  void InsertResult(uint64_t job, const HistoryEntry& result);
  void InsertTask(const HistoryEntry& entry);
  // Applies the retention limits. Returns the jobs whose results it has deleted.
  std::vector<uint64_t> DeleteExpiredRows();

  uint64_t ReadNextJobId();
  std::vector<StoredJob> ReadUnfinishedJobs();
  std::optional<HistoryEntry> ReadResult(uint64_t job);
  // The most recently recorded matches, oldest first.
  std::vector<HistoryEntry> ReadHistory(const HistoryRequest& request);
  // Calls `visit(name, size, seconds)` for each task that ran after `request.since`.
  using UsageVisitor = std::function<void(std::string_view, std::string_view, double)>;
  void VisitUsage(const UsageRequest& request, const UsageVisitor& visit);

 private:
  // Returns the cached statement for `sql`, with `values` bound to its first parameters.
  template <class... Values>
  SQLite::Statement& Prepare(const char* sql, const Values&... values);

  SQLite::Database connection_;
  absl::node_hash_map<const char*, SQLite::Statement> statements_;
};

}  // namespace allot::jobs
