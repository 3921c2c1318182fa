// Validates ids, roles and resource names.
#include "allocator/resources/identifiers.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <allot/catalog.h>
#include <allot/limits.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/status.h"

namespace allot {
namespace {

bool IsVisible(absl::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c > ' ' && c < '\x7f'; })) return true;
  static const LazyRE2 kVisible = {R"([^\p{Z}\p{Cc}]*)"};
  return RE2::FullMatch({text.data(), text.size()}, *kVisible);
}

absl::Status CheckWord(absl::string_view what, absl::string_view word,
                       absl::string_view forbidden) {
  if (word.empty()) return InvalidArgumentError("the ", what, " is empty");
  ALLOT_RETURN_IF_ERROR(CheckLength(what, word));
  if (!IsVisible(word)) {
    return InvalidArgumentError("the ", what, " ", Quoted(word),
                                " has whitespace, a control character or bytes that are not UTF-8");
  }
  if (const size_t at = word.find_first_of(forbidden); at != absl::string_view::npos) {
    return InvalidArgumentError("the ", what, " ", Quoted(word), " may not contain ",
                                Quoted(word.substr(at, 1)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckLength(absl::string_view what, absl::string_view text) {
  if (text.size() <= limits::kMaxIdBytes) return absl::OkStatus();
  return OutOfRangeError("the ", what, " is longer than the limit of ", limits::kMaxIdBytes,
                         " bytes");
}

absl::Status CheckRuleCount(absl::string_view what, size_t count) {
  if (count <= limits::kMaxRuleCount) return absl::OkStatus();
  return OutOfRangeError(count, " ", what, " are past the limit of ", limits::kMaxRuleCount);
}

absl::Status CheckId(absl::string_view what, absl::string_view id) {
  if (id == "*") return InvalidArgumentError("the ", what, " may not be \"*\"");
  return CheckWord(what, id, "");
}

absl::Status CheckResourceName(absl::string_view name) {
  return CheckWord("resource name", name, "()[]{},:;=|");
}

absl::Status CheckRole(absl::string_view role) {
  if (role == "*") return absl::OkStatus();
  ALLOT_RETURN_IF_ERROR(CheckWord("role", role, "()[]{}@,:;=|&"));
  size_t depth = 0;
  for (const absl::string_view segment : absl::StrSplit(role, '/')) {
    if (segment.empty() || segment == "." || segment == ".." || segment == "*" ||
        segment.front() == '-') {
      return InvalidArgumentError("the role ", Quoted(role), " has the invalid segment ",
                                  Quoted(segment));
    }
    if (++depth > limits::kMaxRoleDepth) {
      return OutOfRangeError("the role ", Quoted(role), " is deeper than the limit of ",
                             limits::kMaxRoleDepth);
    }
  }
  return absl::OkStatus();
}

std::string Quoted(absl::string_view text) {
  constexpr size_t kLongest = 80;
  size_t length = std::min(text.size(), kLongest);
  const auto continues_character = [](char c) { return (c & 0xc0) == 0x80; };
  while (length > 0 && length < text.size() && continues_character(text[length])) --length;
  const absl::string_view shown = text.substr(0, length);
  static const LazyRE2 kPrintable = {R"((?:[^\p{Z}\p{C}]|[\x00-\x20])*)"};
  const bool printable = RE2::FullMatch({shown.data(), shown.size()}, *kPrintable);
  return absl::StrCat("\"", printable ? absl::Utf8SafeCHexEscape(shown) : absl::CHexEscape(shown),
                      length < text.size() ? "..." : "", "\"");
}

}  // namespace allot
