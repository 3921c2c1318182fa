#pragma once

#include <absl/status/status.h>
#include <absl/strings/string_view.h>

#include <string>

namespace allot {

// Stands for a quoted blank in RemoveQuotes's output, where it must not end a token. No line
// contains this character.
inline constexpr char kQuotedBlank = '\n';

bool MayHaveQuotes(absl::string_view line);

// Copies `line` to `output` without the quotes around its values and list items, and without
// quoted blanks next to ',' or ';'. A quote inside a word, as in o'brien, is kept. Returns
// kInvalidArgument if a closing quote is missing.
absl::Status RemoveQuotes(absl::string_view line, std::string& output);

}  // namespace allot
