// A text file with a version header and one line for each key, which is replaced atomically.
#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include <map>
#include <optional>
#include <string>

namespace allot {

class LineFile {
 public:
  // The header is "# allot `content_name`, format `format`".
  LineFile(std::string path, absl::string_view content_name, int format);

  const std::string& path() const { return path_; }
  // Returns the whole text, which is empty if there is no file. Fails for a wrong header.
  absl::StatusOr<std::string> Read() const;

  // Removes the line of `key` if `line` is empty.
  void SetLine(const std::string& key, std::string line);
  // Records that the lines set so far are those in the file.
  void MarkClean() { is_dirty_ = false; }
  // Writes and syncs the file if it is out of date. A crash leaves the old or the new contents.
  absl::Status Flush();

 private:
  std::string path_;
  std::string header_prefix_;
  std::string format_;
  std::map<std::string, std::string> lines_;
  bool is_dirty_ = false;
};

}  // namespace allot
