#pragma once

#include <absl/strings/string_view.h>

#include <deque>
#include <optional>
#include <string>

namespace allot::cli {

// Compares what each command prints with the `>` lines under it. Either may come first, as the
// file is read ahead of the allocator. Commands are identified by their line numbers.
class ExpectedOutputChecker {
 public:
  explicit ExpectedOutputChecker(std::string file) : file_(std::move(file)) {}

  // The file has been read up to this command, so earlier ones expect no more.
  void StartCommand(size_t command);
  void Expect(size_t line, std::string text);
  void AddActualLine(size_t command, absl::string_view text);
  // Nothing more will be read or printed.
  void Finish();

  // A description of the first difference.
  const std::optional<std::string>& difference() const { return difference_; }
  size_t matches() const { return matches_; }

 private:
  struct Line {
    size_t command;
    size_t number;
    std::string text;
  };

  void Compare();
  // One of them may be null.
  void RecordDifference(const Line* expected, const Line* actual);

  std::string file_;
  size_t command_ = 0;
  std::deque<Line> expected_;
  std::deque<Line> actual_;
  std::optional<std::string> difference_;
  size_t matches_ = 0;
};

}  // namespace allot::cli
