// The limits of jobs and history. docs/jobs.md has the same table.
#pragma once

#include <cstddef>
#include <cstdint>

namespace allot::jobs {

inline constexpr size_t kMaxUnfinishedJobs = 100'000;
inline constexpr size_t kMaxSubmissionBytes = 4'194'304;
inline constexpr int64_t kRetainedResults = 100'000;  // with their logs
inline constexpr int64_t kRetainedTasks = 2'000'000;
inline constexpr int64_t kReplayedTasks = 100'000;  // into the allocator, at start-up
inline constexpr uint32_t kMaxHistoryRows = 100'000;
inline constexpr size_t kMaxTrackedTasks = 200'000;  // waiting or running
inline constexpr size_t kMaxPendingWrites = 200'000;
inline constexpr size_t kMaxConnections = 4096;

}  // namespace allot::jobs
