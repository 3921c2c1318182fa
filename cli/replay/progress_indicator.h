#pragma once

#include <chrono>
#include <optional>

namespace allot::cli {

// Shows the progress of a long replay on standard error, if that is a terminal.
class ProgressIndicator {
 public:
  ProgressIndicator();

  void Update(size_t line, std::optional<double> fraction);
  // Clears the line, before other output.
  void Erase();

 private:
  bool is_enabled_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace allot::cli
