#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include <memory>
#include <optional>
#include <string>

namespace allot {

// Reads a file line by line, in memory that does not grow past the longest line allowed.
class LineReader {
 public:
  // The path "-" is standard input.
  static absl::StatusOr<std::unique_ptr<LineReader>> Open(const std::string& path);
  // Reads `text` instead.
  explicit LineReader(absl::string_view text, absl::string_view name);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  // Returns the next line without its terminator, valid until the next call, or nullopt at EOF.
  absl::StatusOr<std::optional<absl::string_view>> Next();
  // Whether Next() would block on a terminal or a pipe.
  bool WouldWait();

  const std::string& name() const { return name_; }
  // The number of the last line read.
  size_t number() const { return number_; }
  // Prefixes the message with "NAME:LINE: ".
  absl::Status AddLocation(const absl::Status& status) const;
  // Returns nullopt if the file's size is unknown.
  std::optional<double> GetFractionRead() const;

 private:
  // Whether the buffer holds a whole line, or as much of one as will ever be read.
  bool HasLine();
  void Fill();

  std::string name_;
  int descriptor_ = -1;
  bool ended_ = true;
  absl::Status error_;
  std::string buffer_;
  size_t begin_ = 0;     // of the next line
  size_t searched_ = 0;  // there is no newline from begin_ to here
  size_t end_ = 0;       // of what has been read
  size_t number_ = 0;
  size_t consumed_bytes_ = 0;
  size_t file_bytes_ = 0;
};

}  // namespace allot
