#pragma once

#include <absl/strings/string_view.h>

#include <optional>

namespace allot {

// Protobuf rejects a whole message if one proto3 string fails this test.
bool IsUtf8(absl::string_view text);

// Returns the first code point that is displayed as nothing, such as U+200B.
std::optional<char32_t> FindZeroWidthCharacter(absl::string_view text);

}  // namespace allot
