#include "cli/replay/expected_output_checker.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <limits>

namespace allot::cli {
namespace {

// A refusal's text and line number are not compared.
bool Matches(absl::string_view expected, absl::string_view actual) {
  const bool any_refusal = expected == "refused" || absl::StartsWith(expected, "refused:");
  return any_refusal ? absl::StartsWith(actual, "refused:") : expected == actual;
}

}  // namespace

void ExpectedOutputChecker::StartCommand(size_t command) {
  command_ = command;
  Compare();
}

void ExpectedOutputChecker::Expect(size_t line, std::string text) {
  expected_.push_back({command_, line, std::move(text)});
  Compare();
}

void ExpectedOutputChecker::AddActualLine(size_t command, absl::string_view text) {
  if (difference_) return;
  actual_.push_back({command, command, std::string(text)});
  Compare();
}

void ExpectedOutputChecker::Finish() {
  StartCommand(std::numeric_limits<size_t>::max());
  if (!difference_ && !expected_.empty()) RecordDifference(&expected_.front(), nullptr);
}

void ExpectedOutputChecker::Compare() {
  while (!difference_ && !actual_.empty()) {
    const Line& actual = actual_.front();
    if (expected_.empty() && actual.command == command_) return;
    if (expected_.empty() || expected_.front().command > actual.command) {
      return RecordDifference(nullptr, &actual);
    }
    const Line& expected = expected_.front();
    if (expected.command < actual.command) return RecordDifference(&expected, nullptr);
    if (!Matches(expected.text, actual.text)) return RecordDifference(&expected, &actual);
    expected_.pop_front();
    actual_.pop_front();
    ++matches_;
  }
}

void ExpectedOutputChecker::RecordDifference(const Line* expected, const Line* actual) {
  const auto show = [](const Line* line) {
    return line != nullptr ? line->text : "(nothing more)";
  };
  difference_ = absl::StrCat(file_, ":", (expected != nullptr ? expected : actual)->number,
                             ": the output differs\n  expected: ", show(expected),
                             "\n  printed:  ", show(actual));
}

}  // namespace allot::cli
