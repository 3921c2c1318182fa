#include "messages/scenario/line_reader.h"

#include <absl/strings/strip.h>
#include <allot/limits.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/status.h"

namespace allot {
namespace {

constexpr size_t kChunkBytes = size_t{64} * 1024;
constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";
// Includes a byte order mark and a carriage return, which do not count against the limit.
constexpr size_t kMaxRawLineBytes = limits::kMaxLineBytes + kByteOrderMark.size() + 1;

std::string FormatErrno() { return std::generic_category().message(errno); }

}  // namespace

absl::StatusOr<std::unique_ptr<LineReader>> LineReader::Open(const std::string& path) {
  const bool standard_input = path == "-";
  auto reader = std::make_unique<LineReader>("", standard_input ? "<stdin>" : path);
  reader->descriptor_ = standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat file{};
  if (reader->descriptor_ < 0 || fstat(reader->descriptor_, &file) != 0) {
    return NotFoundError(reader->name_, ": ", FormatErrno());
  }
  if (S_ISDIR(file.st_mode)) return InvalidArgumentError(reader->name_, ": Is a directory");
  reader->ended_ = false;
  reader->file_bytes_ = file.st_size;
  return reader;
}

LineReader::LineReader(absl::string_view text, absl::string_view name)
    : name_(name), buffer_(text), end_(text.size()) {}

LineReader::~LineReader() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool LineReader::HasLine() {
  searched_ = std::min(std::string_view(buffer_.data(), end_).find('\n', searched_), end_);
  return searched_ < end_ || ended_ || end_ - begin_ > kMaxRawLineBytes;
}

void LineReader::Fill() {
  if (begin_ > 0) std::copy(buffer_.data() + begin_, buffer_.data() + end_, buffer_.data());
  searched_ -= begin_;
  end_ -= std::exchange(begin_, 0);
  if (buffer_.size() < end_ + kChunkBytes) buffer_.resize(end_ + kChunkBytes);
  const ssize_t count = read(descriptor_, buffer_.data() + end_, kChunkBytes);
  if (count > 0) {
    end_ += count;
  } else if (count == 0 || errno != EINTR) {
    if (count < 0) error_ = absl::DataLossError(FormatErrno());
    ended_ = true;
  }
}

bool LineReader::WouldWait() {
  while (!HasLine()) {
    pollfd input{.fd = descriptor_, .events = POLLIN};
    if (poll(&input, 1, 0) == 0) return true;
    Fill();
  }
  return false;
}

absl::StatusOr<std::optional<absl::string_view>> LineReader::Next() {
  while (!HasLine()) Fill();
  if (!error_.ok()) return error_;
  if (begin_ == end_) return std::nullopt;
  absl::string_view line(buffer_.data() + begin_, searched_ - begin_);
  ++number_;
  consumed_bytes_ += line.size() + 1;
  begin_ = searched_ = std::min(searched_ + 1, end_);
  // A byte order mark may start any line of concatenated files.
  absl::ConsumePrefix(&line, kByteOrderMark);
  absl::ConsumeSuffix(&line, "\r");
  if (line.size() > limits::kMaxLineBytes) {
    return InvalidArgumentError("the line is longer than the limit of ", limits::kMaxLineBytes,
                                " bytes");
  }
  return line;
}

absl::Status LineReader::AddLocation(const absl::Status& status) const {
  return MakeError(status.code(), name_, ":", number_, ": ", status.message());
}

std::optional<double> LineReader::GetFractionRead() const {
  if (file_bytes_ == 0) return std::nullopt;
  return std::min(1.0, static_cast<double>(consumed_bytes_) / static_cast<double>(file_bytes_));
}

}  // namespace allot
