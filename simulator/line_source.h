#pragma once

#include <absl/status/status.h>
#include <zlib.h>

#include <memory>
#include <optional>
#include <string>

namespace allot::simulator {

// The lines of a text file, gzipped or not, without line ends or a byte order mark.
class LineSource {
 public:
  explicit LineSource(std::string path);

  // None at the end of the file or after an error. The view is valid until the next call.
  std::optional<absl::string_view> ReadLine();
  const absl::Status& status() const { return status_; }
  size_t line_number() const { return line_number_; }
  // Prefixes the message of `status` with the path and the current line number.
  absl::Status AddLocation(const absl::Status& status) const;

 private:
  const std::string path_;
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  absl::Status status_;
  std::string buffer_;
  size_t line_number_ = 0;
};

}  // namespace allot::simulator
