#include "server/state/agents_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <allot/catalog.h>
#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/text_format.h>
#include <unistd.h>

#include "base/status.h"
#include "server/files.h"

namespace allot {

absl::Status AgentsFile::Load() {
  is_incomplete_ = has_marker_ = access(marker_path_.c_str(), F_OK) == 0;
  ALLOT_ASSIGN_OR_RETURN(text, file_.Read());
  const google::protobuf::LogSilencer silencer;  // the status reports a parse error
  size_t line_number = 0;
  for (const absl::string_view raw_line : absl::StrSplit(text, '\n')) {
    const std::string line(absl::StripAsciiWhitespace(raw_line));
    if (++line_number == 1 || line.empty() || line.front() == '#') continue;
    v1::StoredAgent stored;
    if (!google::protobuf::TextFormat::ParseFromString(line, &stored) || stored.agent().empty()) {
      return InvalidArgumentError(file_.path(), ":", line_number, ": ", Quoted(line),
                                  " is not a StoredAgent in protobuf's text format");
    }
    Edit(stored.agent(), [&](v1::StoredAgent& entry) { entry = stored; });
  }
  file_.MarkClean();
  return absl::OkStatus();
}

void AgentsFile::Edit(const std::string& agent, const std::function<void(v1::StoredAgent&)>& edit) {
  v1::StoredAgent& entry = agents_[agent];
  edit(entry);
  entry.clear_agent();
  std::string line;
  if (entry.ByteSizeLong() == 0) {
    agents_.erase(agent);
  } else {
    entry.set_agent(agent);
    google::protobuf::TextFormat::Printer printer;
    printer.SetSingleLineMode(true);
    printer.PrintToString(entry, &line);
    absl::StripTrailingAsciiWhitespace(&line);
  }
  file_.SetLine(agent, std::move(line));
}

absl::Status AgentsFile::Flush() {
  ALLOT_RETURN_IF_ERROR(file_.Flush());
  if (!has_marker_ || is_incomplete_) return absl::OkStatus();
  has_marker_ = false;
  return unlink(marker_path_.c_str()) == 0 ? absl::OkStatus() : SystemError("remove", marker_path_);
}

}  // namespace allot
