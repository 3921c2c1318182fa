#pragma once

#include <absl/strings/string_view.h>

#include <cstdint>

namespace allot {

// A string view with its first eight bytes cached, so that most comparisons are of two integers.
class PrefixKey {
 public:
  PrefixKey() = default;
  explicit PrefixKey(absl::string_view text) : text_(text) {
    for (size_t i = 0; i < sizeof prefix_; ++i) {
      prefix_ = prefix_ << 8 | (i < text.size() ? static_cast<uint8_t>(text[i]) : 0);
    }
  }

  absl::string_view text() const { return text_; }
  bool operator<(const PrefixKey& other) const {
    return prefix_ != other.prefix_ ? prefix_ < other.prefix_ : text_ < other.text_;
  }

 private:
  uint64_t prefix_ = 0;
  absl::string_view text_;
};

}  // namespace allot
