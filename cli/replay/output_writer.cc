#include "cli/replay/output_writer.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <cstdio>

#include "cli/replay/output_lines.h"

namespace allot::cli {

OutputWriter::OutputWriter(const ReplayFlags& flags, const std::string& file)
    : file_(file), flags_(flags) {
  if (flags.check) checker_.emplace(file);
}

void OutputWriter::StartCommand(size_t command) {
  if (checker_) checker_->StartCommand(command);
}

void OutputWriter::Expect(size_t line, std::string text) {
  const bool in_summary = absl::StartsWith(text, "run ") || absl::StartsWith(text, "refused");
  if (checker_ && !text.empty() && (in_summary || !flags_.summary))
    checker_->Expect(line, std::move(text));
}

void OutputWriter::Write(size_t command, const v1::Updates& updates) {
  const auto emit = [&](absl::string_view line) { Emit(command, line); };
  WriteSummary(updates, emit);
  if (!flags_.summary) WriteEffects(updates, flags_, emit);
}

void OutputWriter::Write(size_t command, const v1::Answer& answer) {
  if (!flags_.summary) WriteAnswer(answer, [&](absl::string_view line) { Emit(command, line); });
}

void OutputWriter::WriteRefusal(size_t command, absl::string_view reason) {
  // A `fill` line sends many events, and prints at most one refusal.
  if (std::exchange(last_refused_, command) == command) return;
  Emit(command, absl::StrCat("refused: line ", command, ": ", reason));
}

void OutputWriter::Emit(size_t command, absl::string_view line) {
  if (checker_) {
    checker_->AddActualLine(command, line);
  } else {
    Print(line);
  }
}

void OutputWriter::Print(absl::string_view line) {
  progress_.Erase();
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fputc('\n', stdout);
}

void OutputWriter::Flush() {
  progress_.Erase();
  std::fflush(stdout);
}

int OutputWriter::Finish(const absl::Status& final_status) {
  int status = last_refused_ == 0 ? 0 : kRefused;
  if (checker_) {
    checker_->Finish();
    status = checker_->difference() ? kRefused : 0;
    const size_t matches = checker_->matches();
    if (checker_->difference()) {
      Print(*checker_->difference());
    } else if (final_status.ok()) {
      Print(absl::StrCat(file_, ": ", matches, matches == 1 ? " line" : " lines", " as expected"));
    }
  }
  Flush();
  if (std::ferror(stdout) != 0) {
    std::fputs("allot: cannot write to standard output\n", stderr);
    return kBadInput;
  }
  if (final_status.ok()) return status;
  std::fprintf(stderr, "%s\n", std::string(final_status.message()).c_str());
  return kBadInput;
}

}  // namespace allot::cli
