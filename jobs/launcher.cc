#include "jobs/launcher.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "jobs/transport.h"

namespace allot::jobs {
namespace {

// A one-byte message with space for one file descriptor.
struct DescriptorMessage {
  char byte = 0;
  iovec data = {&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header = {.msg_iov = &data,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
};

bool AppendRecord(int file, const RunRecord& record) {
  const std::string bytes = record.SerializeAsString();
  return write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
}

// Returns the last entry for each name, and a null pointer.
std::vector<char*> ListEnvironment(Command& command) {
  std::vector<char*> entries;
  std::set<std::string_view> names;
  auto& environment = *command.mutable_environment();
  for (auto entry = environment.rbegin(); entry != environment.rend(); ++entry) {
    const std::string_view name = std::string_view(*entry).substr(0, entry->find('='));
    if (names.insert(name).second) entries.push_back(entry->data());
  }
  entries.push_back(nullptr);
  return entries;
}

// Starts the command as the leader of a new process group. Returns its pid, or -1 and sets errno.
pid_t SpawnProcessGroup(char** arguments) {
  sigset_t no_signals;
  sigemptyset(&no_signals);
  volatile int error = 0;
  // posix_spawn() cannot make the command die with its monitor, and fork() copies page tables.
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
  const pid_t child = vfork();
  if (child == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &no_signals, nullptr);
    execvp(arguments[0], arguments);
    error = errno;
    _exit(1);
  }
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
  if (error == 0) return child;
  waitpid(child, nullptr, 0);
  errno = error;
  return -1;
}

// Waits until no process of the group is left. Once the leader has exited or a stop is requested,
// the group gets SIGTERM, and SIGKILL after the grace period.
void WaitForProcessGroup(pid_t leader, double grace_seconds, RunRecord& result) {
  using Clock = std::chrono::steady_clock;
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, kStopSignal);
  constexpr timespec kPollInterval = {.tv_nsec = 20'000'000};
  std::optional<Clock::time_point> stop_time;
  while (true) {
    siginfo_t info{};
    const int signal = sigtimedwait(&signals, &info, stop_time ? &kPollInterval : nullptr);
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child != leader) continue;
      if (WIFEXITED(status)) result.mutable_exit_status()->set_exit_code(WEXITSTATUS(status));
      if (WIFSIGNALED(status)) result.mutable_exit_status()->set_signal(WTERMSIG(status));
    }
    const bool has_exited = result.has_exit_status();
    if (has_exited && kill(-leader, 0) != 0) return;
    if (!stop_time && (has_exited || signal == kStopSignal)) {
      if (!has_exited) result.set_end_reason(static_cast<v1::Ended::Reason>(info.si_int));
      stop_time = Clock::now();
      kill(-leader, SIGTERM);
      kill(-leader, SIGCONT);
    } else if (stop_time &&
               std::chrono::duration<double>(Clock::now() - *stop_time).count() >= grace_seconds) {
      kill(-leader, SIGKILL);
    }
  }
}

// Uses a shell's exit codes: 127 for a missing file, and 126 otherwise.
void RecordStartError(const char* action, const std::string& path, RunRecord& result) {
  const int error = errno;
  const std::string message =
      absl::StrCat("cannot ", action, " '", absl::CHexEscape(path), "': ", std::strerror(error));
  result.mutable_exit_status()->set_exit_code(error == ENOENT ? 127 : 126);
  result.mutable_exit_status()->set_message(message);
  dprintf(STDERR_FILENO, "allot: %s\n", message.c_str());
}

void RunCommand(RunRecord& record, RunRecord& result) {
  Command& command = *record.mutable_command();
  umask(command.umask());
  if (rlimit limit{}; command.open_file_limit() > 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = std::min<rlim_t>(command.open_file_limit(), limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &limit);
  }
  if (chdir(command.directory().c_str()) != 0) {
    return RecordStartError("enter", command.directory(), result);
  }
  std::vector<char*> arguments;
  for (std::string& argument : *command.mutable_arguments()) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  std::vector<char*> environment = ListEnvironment(command);
  char** const own_environment = std::exchange(environ, environment.data());  // for its PATH
  const pid_t leader = SpawnProcessGroup(arguments.data());
  environ = own_environment;
  if (leader < 0) return RecordStartError("run", command.arguments(0), result);
  WaitForProcessGroup(leader, record.grace_seconds(), result);
}

// If it returns before `monitor_pid` is written, the master starts the attempt again.
void RunMonitor(int file) {
  std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  RunRecord record;
  if (lseek(file, 0, SEEK_SET) != 0 || !record.ParseFromFileDescriptor(file)) return;
  const int log =
      open(record.log_path().c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (log < 0) return;
  dup2(STDOUT_FILENO, STDIN_FILENO);  // /dev/null
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  RunRecord result;
  result.set_monitor_pid(getpid());
  if (!AppendRecord(file, result)) return;
  RunCommand(record, result);
  result.set_end_time(GetUnixTime());
  AppendRecord(file, result);
}

}  // namespace

bool SendRunFile(int socket, int file) {
  DescriptorMessage message;
  cmsghdr* control = CMSG_FIRSTHDR(&message.header);
  control->cmsg_len = CMSG_LEN(sizeof file);
  control->cmsg_level = SOL_SOCKET;
  control->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(control), &file, sizeof file);
  return TEMP_FAILURE_RETRY(sendmsg(socket, &message.header, MSG_NOSIGNAL)) == 1;
}

void RunLauncher() {
  // Monitors inherit the mask, so that `pkill allot` ends the master alone.
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  std::signal(SIGCHLD, SIG_IGN);  // reaps the monitors
  while (true) {
    DescriptorMessage message;
    if (TEMP_FAILURE_RETRY(recvmsg(STDIN_FILENO, &message.header, MSG_CMSG_CLOEXEC)) <= 0) return;
    const cmsghdr* control = CMSG_FIRSTHDR(&message.header);
    if (control == nullptr) continue;
    int file = -1;
    std::memcpy(&file, CMSG_DATA(control), sizeof file);
    if (fork() == 0) {
      RunMonitor(file);
      close(file);  // notifies the master, before the slower teardown of the process
      _exit(0);
    }
    close(file);
  }
}

}  // namespace allot::jobs
