// File operations for the server. Each error names the path and the cause.
#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include <string>
#include <utility>

namespace allot {

// Owns a file descriptor, unless it is negative.
class UniqueFd {
 public:
  explicit UniqueFd(int fd = -1) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd();

  int release() { return std::exchange(fd_, -1); }
  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// "cannot ACTION PATH: " and the text of errno.
absl::Status SystemError(absl::string_view action, absl::string_view path);

// kOutOfRange past `max_bytes`, and kNotFound if there is no such file.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes);
// On disk when it returns. A crash leaves the old contents or the new.
absl::Status ReplaceFile(const std::string& path, absl::string_view contents);
// With its parents. What it creates is for this user only.
absl::Status CreateDirectories(const std::string& path);
// Held until the descriptor closes or the process dies. kAlreadyExists if another holds it.
absl::StatusOr<UniqueFd> LockFile(const std::string& path);

}  // namespace allot
