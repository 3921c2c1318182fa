// Reads the finished tasks that a master has recorded in its state directory.
#include <SQLiteCpp/SQLiteCpp.h>
#include <allot/catalog.h>
#include <allot/limits.h>

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "simulator/trace.h"

namespace allot::simulator {
namespace {

constexpr int kSchemaVersion = 1;
constexpr int kBusyTimeoutMs = 5000;

absl::Status ReadTasks(const SQLite::Database& database, TraceBuilder& builder) {
  SQLite::Statement row(database,
                        "SELECT task, submit_time, start_time, end_time, time_limit, size, "
                        "user_name, role FROM tasks ORDER BY id");
  const auto get_duration = [&](int column) {
    return Duration(std::llround(std::clamp(1000 * row.getColumn(column).getDouble(), 0.0,
                                            static_cast<double>(limits::kMaxTime.count()))));
  };
  while (row.executeStep()) {
    const Time start_time = get_duration(2);
    if (start_time == Time(0)) {
      builder.SkipRecord("never started");
      continue;
    }
    const Time submit_time = get_duration(1) > Time(0) ? get_duration(1) : start_time;
    ALLOT_ASSIGN_OR_RETURN(size, ParseQuantities(row.getColumn(5).getString()));
    const std::string user = row.getColumn(6).getString();
    builder.AddJob({.id = row.getColumn(0).getString(),
                    .submit_time = submit_time,
                    .runtime = get_duration(3) - start_time,
                    .time_limit = get_duration(4),
                    .recorded_wait = start_time - submit_time},
                   {.size = std::move(size)},
                   {user.empty() ? "unknown" : user, row.getColumn(7).getString()});
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadHistory(const std::string& state_directory, TraceBuilder& builder) {
  const std::string path = state_directory + "/jobs/allot.db";
  try {
    SQLite::Database database(path, SQLite::OPEN_READONLY, kBusyTimeoutMs);
    const int version = database.execAndGet("PRAGMA user_version").getInt();
    if (version == kSchemaVersion) return ReadTasks(database, builder);
    return FailedPreconditionError(path, " has schema version ", version, "; expected ",
                                   kSchemaVersion);
  } catch (const SQLite::Exception& error) {
    return InvalidArgumentError("cannot read ", path, ": ", error.what());
  }
}

}  // namespace allot::simulator
