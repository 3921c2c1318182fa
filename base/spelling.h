// Detects misspellings, for the suggestions in error messages.
#pragma once

#include <absl/strings/match.h>
#include <absl/strings/string_view.h>

#include <algorithm>

namespace allot {

// Whether `left` and `right` differ only by case, or by one edit: an insertion, a deletion, a
// substitution, or a transposition of adjacent bytes. False if they are equal.
inline bool IsMisspelling(absl::string_view left, absl::string_view right) {
  if (left == right) return false;
  if (absl::EqualsIgnoreCase(left, right)) return true;
  const size_t prefix_size = std::ranges::mismatch(left, right).in1 - left.begin();
  left.remove_prefix(prefix_size);
  right.remove_prefix(prefix_size);
  while (!left.empty() && !right.empty() && left.back() == right.back()) {
    left.remove_suffix(1);
    right.remove_suffix(1);
  }
  if (left.size() <= 1 && right.size() <= 1) return true;
  return left.size() == 2 && right.size() == 2 && left[0] == right[1] && left[1] == right[0];
}

}  // namespace allot
