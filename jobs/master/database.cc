#include "jobs/master/database.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>

#include "jobs/job_limits.h"

namespace allot::jobs {
namespace {

// Entry N upgrades schema version N to N + 1. Append an entry to change the schema.
constexpr std::array kMigrations = {R"(
  CREATE TABLE counters (next_job INTEGER NOT NULL);
  INSERT INTO counters VALUES (1);
  CREATE TABLE submissions (first_job INTEGER PRIMARY KEY, submission BLOB NOT NULL);
  CREATE TABLE jobs (  -- unfinished
    id INTEGER PRIMARY KEY, first_job INTEGER NOT NULL, attempt INTEGER NOT NULL DEFAULT 0,
    failure_count INTEGER NOT NULL DEFAULT 0, is_cancelled INTEGER NOT NULL DEFAULT 0);
  CREATE INDEX jobs_by_submission ON jobs (first_job);
  CREATE TABLE results (id INTEGER PRIMARY KEY, job INTEGER NOT NULL UNIQUE, entry BLOB NOT NULL);
  CREATE TABLE tasks (
    id INTEGER PRIMARY KEY, end_time REAL NOT NULL, start_time REAL NOT NULL,
    size TEXT NOT NULL, role TEXT NOT NULL, user_name TEXT NOT NULL, group_name TEXT NOT NULL,
    framework TEXT NOT NULL, task TEXT NOT NULL, agent TEXT NOT NULL, submit_time REAL NOT NULL,
    outcome TEXT NOT NULL, message TEXT NOT NULL, wait_reason TEXT NOT NULL,
    time_limit REAL, exit_code INTEGER, signal INTEGER);
)"};

constexpr int kBusyTimeoutMs = 5000;

int64_t ToColumn(uint64_t value) { return static_cast<int64_t>(value); }

void BindMessage(SQLite::Statement& statement, int index, const google::protobuf::Message& value) {
  const std::string bytes = value.SerializeAsString();
  statement.bind(index, bytes.data(), static_cast<int>(bytes.size()));
}

template <class Message>
Message ParseColumn(const SQLite::Column& column) {
  Message message;
  if (message.ParseFromString(column.getString())) return message;
  throw SQLite::Exception("a stored " + message.GetTypeName() + " is corrupt");
}

HistoryEntry ReadTaskRow(SQLite::Statement& row) {
  HistoryEntry entry;
  entry.set_end_time(row.getColumn(1).getDouble());
  entry.set_start_time(row.getColumn(2).getDouble());
  entry.set_size(row.getColumn(3).getString());
  entry.set_role(row.getColumn(4).getString());
  entry.set_user(row.getColumn(5).getString());
  entry.set_group(row.getColumn(6).getString());
  entry.set_framework(row.getColumn(7).getString());
  entry.set_task(row.getColumn(8).getString());
  entry.set_agent(row.getColumn(9).getString());
  entry.set_submit_time(row.getColumn(10).getDouble());
  entry.set_outcome(row.getColumn(11).getString());
  entry.set_message(row.getColumn(12).getString());
  entry.set_wait_reason(row.getColumn(13).getString());
  if (!row.isColumnNull(14)) entry.set_time_limit_seconds(row.getColumn(14).getDouble());
  if (!row.isColumnNull(15)) entry.set_exit_code(row.getColumn(15).getInt());
  if (!row.isColumnNull(16)) entry.set_signal(row.getColumn(16).getInt());
  return entry;
}

}  // namespace

Database::Database(const std::string& path, Mode mode)
    : connection_(path,
                  SQLite::OPEN_NOMUTEX |
                      (mode == Mode::kRead ? SQLite::OPEN_READONLY
                                           : SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE),
                  kBusyTimeoutMs) {
  if (mode == Mode::kRead) return;
  const int version = connection_.execAndGet("PRAGMA user_version").getInt();
  if (version < 0 || version > std::ssize(kMigrations)) {
    throw SQLite::Exception(absl::StrCat("it has schema version ", version,
                                         ", and this release reads up to ", kMigrations.size()));
  }
  connection_.exec(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216");
  for (int index = version; index < std::ssize(kMigrations); ++index) {
    Commit([&] {
      connection_.exec(absl::StrCat(kMigrations.at(index), "PRAGMA user_version = ", index + 1));
    });
  }
}

template <class... Values>
SQLite::Statement& Database::Prepare(const char* sql, const Values&... values) {
  SQLite::Statement& statement = statements_.try_emplace(sql, connection_, sql).first->second;
  statement.tryReset();
  statement.clearBindings();
  [[maybe_unused]] int index = 0;
  (statement.bind(++index, values), ...);
  return statement;
}

void Database::Commit(const std::function<void()>& write) {
  SQLite::Transaction transaction(connection_);
  try {
    write();
  } catch (const SQLite::Exception&) {
    statements_.clear();  // one that is still in progress would prevent later commits
    throw;
  }
  transaction.commit();
}

void Database::InsertJobs(uint64_t first_id, uint64_t count, const Submission& submission) {
  SQLite::Statement& insert = Prepare("INSERT INTO submissions VALUES (?, ?)", ToColumn(first_id));
  BindMessage(insert, 2, submission);
  insert.exec();
  for (uint64_t id = first_id; id < first_id + count; ++id) {
    Prepare("INSERT INTO jobs (id, first_job) VALUES (?, ?)", ToColumn(id), ToColumn(first_id))
        .exec();
  }
  Prepare("UPDATE counters SET next_job = ?", ToColumn(first_id + count)).exec();
}

void Database::UpdateAttempt(const StoredJob& job) {
  Prepare("UPDATE jobs SET attempt = ?, failure_count = ? WHERE id = ?", job.attempt,
          job.failure_count, ToColumn(job.id))
      .exec();
}

void Database::MarkCancelled(uint64_t job) {
  Prepare("UPDATE jobs SET is_cancelled = 1 WHERE id = ?", ToColumn(job)).exec();
}

void Database::DeleteJob(const StoredJob& job) {
  Prepare("DELETE FROM jobs WHERE id = ?", ToColumn(job.id)).exec();
  Prepare(
      "DELETE FROM submissions WHERE first_job = ?1 "
      "AND NOT EXISTS (SELECT 1 FROM jobs WHERE first_job = ?1)",
      ToColumn(job.first_id))
      .exec();
}

void Database::InsertResult(uint64_t job, const HistoryEntry& result) {
  SQLite::Statement& insert =
      Prepare("INSERT INTO results (job, entry) VALUES (?, ?)", ToColumn(job));
  BindMessage(insert, 2, result);
  insert.exec();
}

void Database::InsertTask(const HistoryEntry& entry) {
  SQLite::Statement& insert =
      Prepare("INSERT INTO tasks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
              entry.end_time(), entry.start_time(), entry.size(), entry.role(), entry.user(),
              entry.group(), entry.framework(), entry.task(), entry.agent(), entry.submit_time(),
              entry.outcome(), entry.message(), entry.wait_reason());
  if (entry.has_time_limit_seconds()) insert.bind(14, entry.time_limit_seconds());
  if (entry.has_exit_code()) insert.bind(15, entry.exit_code());
  if (entry.has_signal()) insert.bind(16, entry.signal());
  insert.exec();
}

std::vector<uint64_t> Database::DeleteExpiredRows() {
  Prepare("DELETE FROM tasks WHERE id <= (SELECT max(id) FROM tasks) - ?", kRetainedTasks).exec();
  SQLite::Statement& rows =
      Prepare("DELETE FROM results WHERE id <= (SELECT max(id) FROM results) - ? RETURNING job",
              kRetainedResults);
  std::vector<uint64_t> jobs;
  while (rows.executeStep()) jobs.push_back(rows.getColumn(0).getInt64());
  return jobs;
}

uint64_t Database::ReadNextJobId() {
  return connection_.execAndGet("SELECT next_job FROM counters").getInt64();
}

std::vector<StoredJob> Database::ReadUnfinishedJobs() {
  std::vector<StoredJob> jobs;
  SQLite::Statement& submissions = Prepare("SELECT * FROM submissions ORDER BY first_job");
  while (submissions.executeStep()) {
    const int64_t first_id = submissions.getColumn(0).getInt64();
    const auto submission =
        std::make_shared<const Submission>(ParseColumn<Submission>(submissions.getColumn(1)));
    SQLite::Statement& rows =
        Prepare("SELECT * FROM jobs WHERE first_job = ? ORDER BY id", first_id);
    while (rows.executeStep()) {
      jobs.push_back({.id = static_cast<uint64_t>(rows.getColumn(0).getInt64()),
                      .first_id = static_cast<uint64_t>(first_id),
                      .attempt = rows.getColumn(2).getUInt(),
                      .failure_count = rows.getColumn(3).getUInt(),
                      .is_cancelled = rows.getColumn(4).getInt() != 0,
                      .submission = submission});
    }
  }
  return jobs;
}

std::optional<HistoryEntry> Database::ReadResult(uint64_t job) {
  SQLite::Statement& row = Prepare("SELECT entry FROM results WHERE job = ?", ToColumn(job));
  if (!row.executeStep()) return std::nullopt;
  return ParseColumn<HistoryEntry>(row.getColumn(0));
}

std::vector<HistoryEntry> Database::ReadHistory(const HistoryRequest& request) {
  SQLite::Statement& rows = Prepare(
      "SELECT * FROM tasks WHERE end_time >= ?1 AND (?3 = '' OR task = ?3) "
      "AND (?2 = '' OR framework = ?2 OR (?2 = 'jobs' AND framework GLOB 'jobs:*')) "
      "ORDER BY id DESC LIMIT ?4",
      request.since(), request.framework(), request.task(), request.limit());
  std::vector<HistoryEntry> entries;
  while (rows.executeStep()) entries.push_back(ReadTaskRow(rows));
  std::ranges::reverse(entries);
  return entries;
}

// SQLite's GROUP BY sorts all the rows, which takes several times as long as this scan.
void Database::VisitUsage(const UsageRequest& request, const UsageVisitor& visit) {
  const char* column = request.key() == UsageRequest::USER    ? "user_name"
                       : request.key() == UsageRequest::GROUP ? "group_name"
                                                              : "role";
  SQLite::Statement rows(connection_,
                         absl::StrCat("SELECT ", column, ", size, end_time - max(start_time, ?1) ",
                                      "FROM tasks WHERE end_time > ?1 AND start_time > 0"));
  rows.bind(1, request.since());
  while (rows.executeStep()) {
    visit(rows.getColumn(0).getText(), rows.getColumn(1).getText(), rows.getColumn(2).getDouble());
  }
}

}  // namespace allot::jobs
