#include "jobs/master/job_messages.h"

#include <allot/catalog.h>
#include <allot/translate.h>

#include "base/status.h"
#include "jobs/job_limits.h"
#include "jobs/master/task_tracker.h"
#include "jobs/transport.h"

namespace allot::jobs {

std::string GetFrameworkId(const Submission& submission) {
  return absl::StrCat("jobs:", submission.user(), "@", submission.ask().role(),
                      submission.group().empty() ? "" : ":", submission.group());
}

absl::Status CheckSubmission(const Submission& submission, const Machine& machine) {
  if (submission.command().arguments().empty()) return InvalidArgumentError("the command is empty");
  if (CountJobs(submission) == 0) return InvalidArgumentError("the count must be at least 1");
  ALLOT_RETURN_IF_ERROR(CheckRole(submission.ask().role()));
  ALLOT_RETURN_IF_ERROR(CheckId("user", submission.user()));
  if (!submission.group().empty()) ALLOT_RETURN_IF_ERROR(CheckId("group", submission.group()));
  if (submission.group().find('@') != std::string::npos) {
    return InvalidArgumentError("the group ", Quoted(submission.group()), " may not contain \"@\"");
  }
  const v1::Ask& ask = submission.ask();
  const int64_t concurrent_count = ask.gang().empty()      ? 1
                                   : ask.min_members() > 0 ? ask.min_members()
                                                           : CountJobs(submission);
  if (ask.min_members() > CountJobs(submission)) {
    return InvalidArgumentError("min_members is ", ask.min_members(), ", but the count is ",
                                CountJobs(submission));
  }
  const QuantityMessages total = SumScalars(machine.agent.resources());
  for (const v1::Quantity& requested : ask.size()) {
    int64_t available = 0;
    for (const v1::Quantity& quantity : total) {
      if (quantity.name() == requested.name()) available = quantity.thousandths();
    }
    if (requested.thousandths() <= available / concurrent_count) continue;
    return FailedPreconditionError(
        concurrent_count > 1 ? absl::StrCat("a gang of ", concurrent_count, " jobs") : "a job",
        " of ", ToText(ask.size()), " can never start: this machine has ", ToText(total));
  }
  return absl::OkStatus();
}

void AddFrameworkEvent(const Submission& submission, v1::Request& request) {
  v1::Framework& framework = *request.add_events()->mutable_add_framework()->mutable_framework();
  framework.set_id(GetFrameworkId(submission));
  framework.set_user(submission.user());
  framework.set_group(submission.group());
  framework.mutable_can()->set_gpus(true);
  framework.add_tolerations()->set_key(kJobsTaint);
  v1::Subscription& subscription = *framework.add_roles();
  subscription.set_role(submission.ask().role());
  subscription.set_suppressed(true);
  v1::Constraint& constraint = *subscription.add_where()->add_all();
  constraint.set_key("@id");
  constraint.set_test(v1::Constraint::EQUALS);
  constraint.set_operand(kLocalAgentId);
}

void AddAskEvents(std::span<const StoredJob* const> jobs, v1::Request& request) {
  const Submission& submission = *jobs.front()->submission;
  v1::Ask ask = submission.ask();
  ask.clear_count();
  ask.set_framework(GetFrameworkId(submission));
  ask.set_waited_seconds(ask.waited_seconds() +
                         std::max(0.0, GetUnixTime() - submission.submit_time()));
  if (!ask.gang().empty()) ask.set_gang(absl::StrCat(ask.gang(), ".", jobs.front()->first_id));
  // Members that have finished will not be filed again.
  ask.set_min_members(std::min(ask.min_members(), static_cast<uint32_t>(jobs.size())));
  for (const StoredJob* job : jobs) {
    ask.set_task(absl::StrCat(job->id));
    *request.add_events()->mutable_ask() = ask;
  }
}

Command MakeCommand(const StoredJob& job, const Machine& machine, const v1::Task& task) {
  Command command = job.submission->command();
  command.add_environment(absl::StrCat("ALLOT_JOB_ID=", job.id));
  command.add_environment(absl::StrCat("ALLOT_ATTEMPT=", job.attempt));
  command.add_environment(absl::StrCat("ALLOT_RANK=", job.id - job.first_id));
  command.add_environment(absl::StrCat("ALLOT_SIZE=", CountJobs(*job.submission)));
  AddResourceVariables(machine, task, command);
  return command;
}

HistoryEntry MakeHistoryEntry(const StoredJob& job, const RunRecord& run) {
  const Submission& submission = *job.submission;
  const v1::Ask& ask = submission.ask();
  HistoryEntry entry;
  entry.set_framework(GetFrameworkId(submission));
  entry.set_task(absl::StrCat(job.id));
  entry.set_user(submission.user());
  entry.set_group(submission.group());
  entry.set_role(ask.role());
  entry.set_agent(run.launch().task().agent());
  entry.set_size(ToText(ask.size()));
  if (ask.has_time_limit_seconds()) entry.set_time_limit_seconds(ask.time_limit_seconds());
  // The master's clock has whole milliseconds, so its start time may be slightly early.
  entry.set_submit_time(submission.submit_time());
  if (run.has_launch())
    entry.set_start_time(std::max(run.launch().start_time(), entry.submit_time()));
  entry.set_end_time(std::max(run.end_time(), entry.start_time()));
  entry.set_wait_reason(run.wait_reason());
  SetOutcome(run.end_reason(), run.exit_status(), entry);
  return entry;
}

}  // namespace allot::jobs
