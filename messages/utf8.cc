#include "messages/utf8.h"

#include <utf8proc.h>

#include <algorithm>

namespace allot {
namespace {

// Returns the first non-ASCII code point that satisfies `predicate`. An invalid byte decodes as -1.
template <class Predicate>
std::optional<int32_t> FindNonAscii(absl::string_view text, Predicate predicate) {
  while (true) {
    const char* first = std::ranges::find_if(text, [](char c) { return (c & 0x80) != 0; });
    text.remove_prefix(first - text.begin());
    if (text.empty()) return std::nullopt;
    int32_t code_point = -1;
    const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                         std::ssize(text), &code_point);
    if (predicate(code_point)) return code_point;
    text.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
  }
}

}  // namespace

bool IsUtf8(absl::string_view text) {
  return !FindNonAscii(text, [](int32_t code_point) { return code_point < 0; });
}

std::optional<char32_t> FindZeroWidthCharacter(absl::string_view text) {
  return FindNonAscii(text, [](int32_t code_point) {
    const utf8proc_property_t& property = *utf8proc_get_property(code_point);
    return property.category == UTF8PROC_CATEGORY_CF || property.ignorable;
  });
}

}  // namespace allot
