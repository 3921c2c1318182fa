#pragma once

#include <absl/status/status.h>
#include <allot/protocol.pb.h>

#include <optional>
#include <string>

#include "cli/commands.h"
#include "cli/replay/expected_output_checker.h"
#include "cli/replay/progress_indicator.h"

namespace allot::cli {

// Writes a replay's output to standard output or, with --check, to the checker. Commands are
// identified by their line numbers, and their results arrive in that order.
class OutputWriter {
 public:
  OutputWriter(const ReplayFlags& flags, const std::string& file);

  // Called as the file is read.
  void StartCommand(size_t command);
  bool checks() const { return checker_.has_value(); }
  void Expect(size_t line, std::string text);

  void Write(size_t command, const v1::Updates& updates);
  void Write(size_t command, const v1::Answer& answer);
  void WriteRefusal(size_t command, absl::string_view reason);

  ProgressIndicator& progress() { return progress_; }
  // Called before blocking on input.
  void Flush();
  bool found_difference() const { return checker_ && checker_->difference(); }
  // Returns the exit status. `final_status` is the error that stopped the replay, if any.
  int Finish(const absl::Status& final_status);

 private:
  void Emit(size_t command, absl::string_view line);
  void Print(absl::string_view line);

  std::string file_;
  ReplayFlags flags_;
  std::optional<ExpectedOutputChecker> checker_;
  ProgressIndicator progress_;
  size_t last_refused_ = 0;
};

}  // namespace allot::cli
