#include "jobs/master/run_directory.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <optional>

#include "base/status.h"
#include "jobs/launcher.h"
#include "jobs/transport.h"

namespace allot::jobs {
namespace {

// Allocated beyond the master's part of a run file, so that the result fits on a full disk.
constexpr off_t kResultBytes = 1024;

std::optional<RunId> ParseRunId(absl::string_view name) {
  const std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(name, '.');
  RunId id;
  if (absl::SimpleAtoi(parts.first, &id.job) && absl::SimpleAtoi(parts.second, &id.attempt)) {
    return id;
  }
  return std::nullopt;
}

// Returns when the watch is removed.
void ReadCloseEvents(int inotify, const std::function<void(RunId)>& on_closed) {
  alignas(inotify_event) std::array<char, 16384> buffer{};
  while (true) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(inotify, buffer.data(), buffer.size()));
    if (size <= 0) return;
    for (const char* next = buffer.data(); next < buffer.data() + size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(next);
      next += sizeof(inotify_event) + event->len;
      if ((event->mask & IN_IGNORED) != 0) return;
      if (event->len == 0) continue;
      if (const std::optional<RunId> id = ParseRunId(event->name)) on_closed(*id);
    }
  }
}

bool WasModifiedBeforeBoot(const UniqueFd& file) {
  struct stat status{};
  struct sysinfo system{};
  return fstat(file.get(), &status) == 0 && sysinfo(&system) == 0 &&
         status.st_mtime < std::time(nullptr) - system.uptime;
}

}  // namespace

RunDirectory::~RunDirectory() {
  StopLauncher();
  if (!watcher_.joinable()) return;
  inotify_rm_watch(inotify_.get(), watch_);
  watcher_.join();
}

std::string RunDirectory::GetPath(RunId id) const {
  return absl::StrCat(path_, "/", id.job, ".", id.attempt);
}

absl::Status RunDirectory::Watch(std::function<void(RunId)> on_closed) {
  ALLOT_RETURN_IF_ERROR(CreateDirectories(path_));
  inotify_ = UniqueFd(inotify_init1(IN_CLOEXEC));
  if (!inotify_) return SystemError("watch", path_);
  watch_ = inotify_add_watch(inotify_.get(), path_.c_str(), IN_CLOSE_WRITE | IN_EXCL_UNLINK);
  if (watch_ < 0) return SystemError("watch", path_);
  watcher_ = std::thread(ReadCloseEvents, inotify_.get(), std::move(on_closed));
  return SpawnLauncher();
}

std::vector<RunId> RunDirectory::ListRuns() const {
  std::vector<RunId> ids;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    if (const auto id = ParseRunId(entry.path().filename().native())) ids.push_back(*id);
  }
  return ids;
}

absl::StatusOr<RunState> RunDirectory::ReadRun(RunId id, bool is_closed) const {
  const UniqueFd file(open(GetPath(id).c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno != ENOENT) return SystemError("read", GetPath(id));
  const bool is_locked = file && !is_closed && flock(file.get(), LOCK_SH | LOCK_NB) != 0;
  RunState state;
  RunRecord& record = state.record;
  const bool is_complete = file && record.ParseFromFileDescriptor(file.get());
  if (record.end_time() > 0) return state;
  if (is_locked) {
    state.phase = RunState::Phase::kActive;
  } else if (file && record.monitor_pid() == 0 && (is_complete || !is_closed) &&
             !WasModifiedBeforeBoot(file)) {  // a power failure may have lost `monitor_pid`
    state.phase = RunState::Phase::kNeverStarted;
  } else {
    record.set_end_reason(v1::Ended::LOST);
    record.set_end_time(GetUnixTime());
    record.mutable_exit_status()->set_message("its monitor was killed, or the machine restarted");
  }
  return state;
}

absl::Status RunDirectory::StartRun(const RunRecord& record) {
  const RunId id = {record.job(), record.attempt()};
  const UniqueFd file(open(GetPath(id).c_str(), O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC,
                           S_IRUSR | S_IWUSR));
  if (!file) return SystemError("create", GetPath(id));
  absl::Status status = WriteAndSend(file, record);
  if (!status.ok()) RemoveRun(id);
  return status;
}

absl::Status RunDirectory::WriteAndSend(const UniqueFd& file, const RunRecord& record) {
  const off_t size = static_cast<off_t>(record.ByteSizeLong()) + kResultBytes;
  if (flock(file.get(), LOCK_EX) != 0 ||
      (fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP) ||
      !record.SerializeToFileDescriptor(file.get())) {
    return SystemError("write a file in", path_);
  }
  if (SendRunFile(launcher_socket_.get(), file.get())) return absl::OkStatus();
  ALLOT_RETURN_IF_ERROR(SpawnLauncher());
  if (SendRunFile(launcher_socket_.get(), file.get())) return absl::OkStatus();
  return SystemError("send a job to", launcher_program_);
}

bool RunDirectory::StopRun(RunId id, v1::Ended::Reason reason) const {
  const absl::StatusOr<RunState> state = ReadRun(id, /*is_closed=*/false);
  if (!state.ok()) return false;
  if (state->phase != RunState::Phase::kActive) return true;
  const pid_t monitor = state->record.monitor_pid();
  return monitor > 0 && sigqueue(monitor, kStopSignal, {.sival_int = reason}) == 0;
}

void RunDirectory::RemoveRun(RunId id) const { unlink(GetPath(id).c_str()); }

absl::Status RunDirectory::SpawnLauncher() {
  StopLauncher();
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    return SystemError("create a socket for", launcher_program_);
  }
  launcher_socket_ = UniqueFd(sockets[0]);
  const UniqueFd child_socket(sockets[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, child_socket.get(), STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
  std::string subcommand = "launcher";
  const std::array<char*, 3> arguments = {launcher_program_.data(), subcommand.data()};
  const int error =
      posix_spawn(&launcher_pid_, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error == 0) return absl::OkStatus();
  launcher_pid_ = -1;
  errno = error;
  return SystemError("run", launcher_program_);
}

void RunDirectory::StopLauncher() {
  launcher_socket_ = UniqueFd();
  if (launcher_pid_ > 0) waitpid(std::exchange(launcher_pid_, -1), nullptr, 0);
}

}  // namespace allot::jobs
