#include "server/state/line_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include <limits>

#include "base/status.h"
#include "server/files.h"

namespace allot {

LineFile::LineFile(std::string path, absl::string_view content_name, int format)
    : path_(std::move(path)),
      header_prefix_(absl::StrCat("# allot ", content_name, ", format ")),
      format_(absl::StrCat(format)) {}

absl::StatusOr<std::string> LineFile::Read() const {
  absl::StatusOr<std::string> contents = ReadFile(path_, std::numeric_limits<size_t>::max());
  if (absl::IsNotFound(contents.status())) return "";
  ALLOT_RETURN_IF_ERROR(contents.status());
  const absl::string_view text = *contents;
  absl::string_view header = absl::StripAsciiWhitespace(text.substr(0, text.find('\n')));
  absl::ConsumePrefix(&header, "\xEF\xBB\xBF");
  if (!absl::ConsumePrefix(&header, header_prefix_)) {
    return InvalidArgumentError(path_, ":1: the file does not start with '", header_prefix_,
                                format_, "'");
  }
  if (header != format_) {
    return InvalidArgumentError(path_, ":1: the format is ", header, ", and this allot reads only ",
                                format_);
  }
  return contents;
}

void LineFile::SetLine(const std::string& key, std::string line) {
  if (line.empty()) {
    is_dirty_ |= lines_.erase(key) > 0;
  } else if (std::string& stored = lines_[key]; stored != line) {
    stored = std::move(line);
    is_dirty_ = true;
  }
}

absl::Status LineFile::Flush() {
  if (!is_dirty_) return absl::OkStatus();
  std::string text = absl::StrCat(header_prefix_, format_, "\n");
  for (const auto& [key, line] : lines_) absl::StrAppend(&text, line, "\n");
  ALLOT_RETURN_IF_ERROR(ReplaceFile(path_, text));
  MarkClean();
  return absl::OkStatus();
}

}  // namespace allot
