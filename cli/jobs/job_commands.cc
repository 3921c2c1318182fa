// submit, logs and cancel.
#include <absl/strings/str_replace.h>
#include <allot/catalog.h>
#include <allot/translate.h>
#include <pwd.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

#include "base/status.h"
#include "cli/jobs/job_client.h"
#include "jobs/job_limits.h"
#include "jobs/launcher.h"
#include "messages/scenario/task_keys.h"

namespace allot::cli {
namespace {

constexpr std::chrono::seconds kReconnectTimeout{60};

// Parses the flags of an ask as the keys of a scenario line.
absl::Status ReadAskFlags(const SubmitFlags& flags, v1::Ask& ask) {
  std::string line;
  for (const auto& [key, values] : flags.ask_keys) {
    for (const std::string& value : values) {
      ALLOT_RETURN_IF_ERROR(CheckUtf8({value}));
      if (value.find_first_of("\"\n\r") != std::string::npos) {
        return InvalidArgumentError("--", absl::StrReplaceAll(key, {{"_", "-"}}), ": ",
                                    Quoted(value),
                                    " may not contain a double quote or a line break");
      }
      absl::StrAppend(&line, " ", key, "=\"", value, "\"");
    }
  }
  Tokenizer tokens;
  tokens.Split(line, ScenarioSyntax::kDefault);
  ReadAskKeys(tokens, ask);
  ALLOT_RETURN_IF_ERROR(tokens.Finish());
  const absl::StatusOr<QuantityMessages> size = QuantitiesFromText(flags.resources);
  if (!size.ok()) return InvalidArgumentError("--resources: ", size.status().message());
  *ask.mutable_size() = *size;
  ask.set_role(flags.role);
  return absl::OkStatus();
}

absl::Status DescribeCommand(const SubmitFlags& flags, jobs::Command& command) {
  if (flags.command.empty()) return InvalidArgumentError("no command follows --");
  for (const std::string& argument : flags.command) command.add_arguments(argument);
  for (char** entry = environ; *entry != nullptr; ++entry) command.add_environment(*entry);
  for (const std::string& entry : flags.environment) {
    if (entry.starts_with('=') || entry.find('=') == std::string::npos) {
      return InvalidArgumentError("--env: ", Quoted(entry), " is not NAME=VALUE");
    }
    command.add_environment(entry);
  }
  command.set_directory(std::filesystem::current_path().native());
  command.set_umask(umask(0));
  umask(command.umask());
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0) command.set_open_file_limit(limit.rlim_cur);
  return absl::OkStatus();
}

std::string GetLoginName() {
  const passwd* user = getpwuid(geteuid());
  return user != nullptr ? user->pw_name : absl::StrCat(geteuid());
}

absl::StatusOr<jobs::Response> SubmitJobs(const SubmitFlags& flags) {
  ALLOT_RETURN_IF_ERROR(CheckUtf8({flags.resources, flags.role, flags.user, flags.group}));
  jobs::Request request;
  jobs::Submission& submission = *request.mutable_submit();
  ALLOT_RETURN_IF_ERROR(ReadAskFlags(flags, *submission.mutable_ask()));
  ALLOT_RETURN_IF_ERROR(DescribeCommand(flags, *submission.mutable_command()));
  submission.set_user(flags.user.empty() ? GetLoginName() : flags.user);
  submission.set_group(flags.group);
  submission.set_retries(flags.retries);
  if (submission.ByteSizeLong() > jobs::kMaxSubmissionBytes) {
    return OutOfRangeError("the command and its environment are past the limit of ",
                           jobs::kMaxSubmissionBytes, " bytes");
  }
  return CallJobService(flags, request);
}

// Returns a result, or a response without one within `timeout_seconds`. Unless that is 0, it
// retries while the master restarts.
absl::StatusOr<jobs::Response> PollJobs(const JobSocketFlags& flags, uint64_t first_job,
                                        uint32_t job_count, double timeout_seconds) {
  jobs::Request request;
  request.mutable_wait()->set_first_job(first_job);
  request.mutable_wait()->set_job_count(job_count);
  request.mutable_wait()->set_timeout_seconds(timeout_seconds);
  const auto deadline = std::chrono::steady_clock::now() + kReconnectTimeout;
  while (true) {
    absl::StatusOr<jobs::Response> response = CallJobService(flags, request);
    if (!absl::IsUnavailable(response.status()) || timeout_seconds == 0 ||
        std::chrono::steady_clock::now() > deadline) {
      return response;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

// Returns an exit status as a shell would, and never 0 unless all the jobs succeeded.
absl::StatusOr<int> WaitForExitStatus(const JobSocketFlags& flags,
                                      const jobs::Response& submitted) {
  while (true) {
    ALLOT_ASSIGN_OR_RETURN(response, PollJobs(flags, submitted.jobs(0), submitted.jobs_size(), 1));
    if (!response.has_result()) continue;
    const jobs::HistoryEntry& result = response.result();
    if (result.outcome() == "succeeded") return 0;
    std::cerr << "allot: job " << result.task() << ": " << result.outcome()
              << (result.message().empty() ? "" : ": ") << result.message() << "\n";
    return result.has_signal() ? 128 + result.signal() : std::max(result.exit_code(), 1);
  }
}

void PrintJobIds(const jobs::Response& response) {
  for (const uint64_t job : response.jobs()) std::cout << job << '\n';
  std::cout.flush();
}

}  // namespace

int Run(const SubmitFlags& flags) {
  const absl::StatusOr<jobs::Response> response = SubmitJobs(flags);
  if (!response.ok()) return ReportJobError(response.status());
  PrintJobIds(*response);
  if (!flags.wait) return 0;
  const absl::StatusOr<int> exit_status = WaitForExitStatus(flags, *response);
  return exit_status.ok() ? *exit_status : ReportJobError(exit_status.status());
}

int Run(const LogsFlags& flags) {
  std::filebuf log;
  for (double timeout_seconds = 0;; timeout_seconds = 0.1) {
    const absl::StatusOr<jobs::Response> response = PollJobs(flags, flags.job, 1, timeout_seconds);
    if (!response.ok()) return ReportJobError(response.status());
    if (!log.is_open()) log.open(response->log_path(), std::ios::in | std::ios::binary);
    if (log.is_open() && log.sgetc() != EOF) std::cout << &log << std::flush;
    if (!flags.follow || response->has_result()) return 0;
  }
}

int Run(const CancelFlags& flags) {
  if (const absl::Status status = CheckUtf8({flags.role, flags.user}); !status.ok()) {
    return ReportJobError(status);
  }
  jobs::Request request;
  jobs::CancelRequest& cancel = *request.mutable_cancel();
  cancel.mutable_jobs()->Add(flags.jobs.begin(), flags.jobs.end());
  cancel.set_role(flags.role);
  cancel.set_user(flags.user);
  const absl::StatusOr<jobs::Response> response = CallJobService(flags, request);
  if (!response.ok()) return ReportJobError(response.status());
  PrintJobIds(*response);
  return 0;
}

int Run(const LauncherFlags& /*flags*/) {
  jobs::RunLauncher();
  return 0;
}

}  // namespace allot::cli
