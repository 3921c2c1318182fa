#include "cli/replay/progress_indicator.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

namespace allot::cli {
namespace {

constexpr std::chrono::milliseconds kInitialDelay(500);
constexpr std::chrono::milliseconds kUpdateInterval(100);

// The next program in a pipe may be drawing on the same terminal.
bool IsOutputPiped() {
  struct stat output{};
  return fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode);
}

}  // namespace

ProgressIndicator::ProgressIndicator()
    : is_enabled_(isatty(STDERR_FILENO) != 0 && !IsOutputPiped()),
      next_update_(std::chrono::steady_clock::now() + kInitialDelay) {}

void ProgressIndicator::Update(size_t line, std::optional<double> fraction) {
  if (!is_enabled_ || std::chrono::steady_clock::now() < next_update_) return;
  next_update_ = std::chrono::steady_clock::now() + kUpdateInterval;
  std::fprintf(stderr, "\r\033[Kreplaying line %zu", line);
  if (fraction) std::fprintf(stderr, " (%.0f%% read)", 100 * *fraction);
  shown_ = true;
}

void ProgressIndicator::Erase() {
  if (shown_) std::fputs("\r\033[K", stderr);
  shown_ = false;
}

}  // namespace allot::cli
