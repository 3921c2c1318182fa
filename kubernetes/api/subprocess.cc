#include "kubernetes/api/subprocess.h"

#include <absl/strings/match.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/status.h"
#include "kubernetes/api/clock.h"

namespace allot::kubernetes {
namespace {

constexpr std::chrono::seconds kSubprocessTimeout{30};
constexpr size_t kMaxSubprocessOutputBytes = size_t{1} << 20;

std::vector<char*> ToNullTerminatedArray(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

void AddInheritedVariables(std::vector<std::string>& environment) {
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const absl::string_view prefix(*variable, std::strcspn(*variable, "=") + 1);
    const auto overrides = [&](const std::string& entry) {
      return absl::StartsWith(entry, prefix);
    };
    if (std::ranges::none_of(environment, overrides)) environment.emplace_back(*variable);
  }
}

// Returns an errno value.
int SpawnProcess(char** arguments, char** environment, int output_descriptor, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output_descriptor, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);  // this process blocks SIGTERM
  const int error = posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// Returns the wait status, or nothing if a limit was exceeded and the process was killed.
std::optional<int> CollectOutput(pid_t pid, int descriptor, std::string& output) {
  const Clock::time_point deadline = Clock::now() + kSubprocessTimeout;
  pollfd input{.fd = descriptor, .events = POLLIN};
  std::array<char, 4096> buffer{};
  int status = 0;
  while (Clock::now() < deadline && output.size() <= kMaxSubprocessOutputBytes) {
    if (input.fd < 0 && waitpid(pid, &status, WNOHANG) == pid) return status;
    if (poll(&input, 1, /*timeout=*/5) <= 0) continue;
    const ssize_t size = read(descriptor, buffer.data(), buffer.size());
    if (size > 0) output.append(buffer.data(), size);
    if (size == 0) input.fd = -1;
  }
  kill(pid, SIGKILL);
  waitpid(pid, nullptr, 0);
  return std::nullopt;
}

}  // namespace

absl::StatusOr<std::string> RunSubprocess(std::vector<std::string> arguments,
                                          std::vector<std::string> environment) {
  AddInheritedVariables(environment);
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) return absl::InternalError(std::strerror(errno));
  pid_t pid = 0;
  const int error = SpawnProcess(ToNullTerminatedArray(arguments).data(),
                                 ToNullTerminatedArray(environment).data(), pipe[1], pid);
  close(pipe[1]);
  std::string output;
  const std::optional<int> status = error == 0 ? CollectOutput(pid, pipe[0], output) : std::nullopt;
  close(pipe[0]);
  if (error != 0) return NotFoundError("cannot run ", arguments[0], ": ", std::strerror(error));
  if (!status) {
    return OutOfRangeError(arguments[0], " exceeded the limit of ", kSubprocessTimeout.count(),
                           " s or of ", kMaxSubprocessOutputBytes, " bytes of output");
  }
  if (*status == 0) return output;
  return FailedPreconditionError(arguments[0], " failed with ",
                                 WIFEXITED(*status) ? "exit status " : "signal ",
                                 WIFEXITED(*status) ? WEXITSTATUS(*status) : WTERMSIG(*status));
}

}  // namespace allot::kubernetes
