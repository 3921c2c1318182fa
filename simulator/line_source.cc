#include "simulator/line_source.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <allot/limits.h>

#include <cstring>

#include "base/status.h"

namespace allot::simulator {

LineSource::LineSource(std::string path)
    : path_(std::move(path)),
      file_(gzopen(path_.c_str(), "rb"), &gzclose),
      buffer_(limits::kMaxLineBytes + 2, '\0') {
  if (!file_) status_ = NotFoundError("cannot read ", path_, ": ", std::strerror(errno));
}

absl::Status LineSource::AddLocation(const absl::Status& status) const {
  if (status.ok()) return status;
  return MakeError(status.code(), path_, ":", line_number_, ": ", status.message());
}

std::optional<absl::string_view> LineSource::ReadLine() {
  if (!status_.ok()) return std::nullopt;
  if (gzgets(file_.get(), buffer_.data(), static_cast<int>(buffer_.size())) == nullptr) {
    int code = Z_OK;
    const char* message = gzerror(file_.get(), &code);
    if (code != Z_OK) status_ = InvalidArgumentError("cannot read ", message);
    return std::nullopt;
  }
  absl::string_view line(buffer_.c_str());
  if (++line_number_ == 1) absl::ConsumePrefix(&line, "\xEF\xBB\xBF");
  if (line.size() > limits::kMaxLineBytes) {
    status_ = AddLocation(InvalidArgumentError("the line is longer than 1 MiB"));
  } else if (!absl::EndsWith(line, "\n") && gzeof(file_.get()) == 0) {
    status_ = AddLocation(InvalidArgumentError("the line has a NUL byte; save the file as UTF-8"));
  }
  absl::ConsumeSuffix(&line, "\n");
  while (absl::ConsumeSuffix(&line, "\r")) continue;
  if (line_number_ == 1 && absl::StrContains(line, '\r')) {
    status_ = AddLocation(InvalidArgumentError("lines end in CR; save the file with LF or CRLF"));
  }
  return status_.ok() ? std::optional(line) : std::nullopt;
}

}  // namespace allot::simulator
