#include "server/files.h"

#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "base/status.h"

namespace allot {
namespace {

UniqueFd Open(const std::string& path, int flags) {
  return UniqueFd(open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

// A new or renamed entry is on disk only once its directory is.
absl::Status SyncParentDirectory(const std::filesystem::path& entry) {
  const std::string path = entry.has_parent_path() ? entry.parent_path() : ".";
  const UniqueFd directory = Open(path, O_RDONLY | O_DIRECTORY);
  return directory && fsync(directory.get()) == 0 ? absl::OkStatus() : SystemError("sync", path);
}

}  // namespace

UniqueFd::~UniqueFd() {
  if (fd_ >= 0) close(fd_);
}

absl::Status SystemError(absl::string_view action, absl::string_view path) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " ", path));
}

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes) {
  const UniqueFd file = Open(path, O_RDONLY);
  if (!file) return SystemError("read", path);
  std::string contents;
  std::array<char, 16384> chunk{};
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), chunk.data(), chunk.size()))) {
    if (count < 0) return SystemError("read", path);
    contents.append(chunk.data(), count);
    if (contents.size() > max_bytes) {
      return OutOfRangeError(path, " is past the limit of ", max_bytes, " bytes");
    }
  }
  return contents;
}

absl::Status ReplaceFile(const std::string& path, absl::string_view contents) {
  const std::string temporary_path = path + ".new";
  const UniqueFd file = Open(temporary_path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  if (!file) return SystemError("write", temporary_path);
  while (!contents.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file.get(), contents.data(), contents.size()));
    if (count < 0) return SystemError("write", temporary_path);
    contents.remove_prefix(count);
  }
  if (fsync(file.get()) != 0) return SystemError("sync", temporary_path);
  if (rename(temporary_path.c_str(), path.c_str()) != 0) return SystemError("replace", path);
  return SyncParentDirectory(path);
}

absl::Status CreateDirectories(const std::string& path) {
  std::filesystem::path directory;
  for (const auto& part : std::filesystem::path(path)) {
    directory /= part;
    if (mkdir(directory.c_str(), S_IRWXU) == 0) {
      ALLOT_RETURN_IF_ERROR(SyncParentDirectory(directory));
    } else if (errno != EEXIST) {
      return SystemError("create the directory", directory.string());
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<UniqueFd> LockFile(const std::string& path) {
  UniqueFd file = Open(path, O_RDWR | O_CREAT | O_NOFOLLOW);
  if (!file) return SystemError("create", path);
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno == EWOULDBLOCK) return AlreadyExistsError(path, " is locked");
  return SystemError("lock", path);
}

}  // namespace allot
