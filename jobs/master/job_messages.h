// A job as the master's messages and as a history entry.
#pragma once

#include <absl/status/status.h>
#include <allot/protocol.pb.h>

#include <span>

#include "jobs/master/database.h"
#include "jobs/master/machine.h"

namespace allot::jobs {

inline uint32_t CountJobs(const Submission& submission) {
  return submission.ask().has_count() ? submission.ask().count() : 1;
}

// "jobs:USER@ROLE", followed by ":GROUP" if there is one.
std::string GetFrameworkId(const Submission& submission);

// Checks what the allocator does not, and that each job fits the empty machine.
absl::Status CheckSubmission(const Submission& submission, const Machine& machine);

void AddFrameworkEvent(const Submission& submission, v1::Request& request);
// Adds one ask for each of `jobs`, which belong to one submission.
void AddAskEvents(std::span<const StoredJob* const> jobs, v1::Request& request);

// The job's command, with its id, rank and resources in the environment.
Command MakeCommand(const StoredJob& job, const Machine& machine, const v1::Task& task);
HistoryEntry MakeHistoryEntry(const StoredJob& job, const RunRecord& run);

}  // namespace allot::jobs
