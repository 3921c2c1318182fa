// Builds keys for intern tables, such that different fields never give the same bytes.
#pragma once

#include <absl/strings/string_view.h>

#include <cstdint>
#include <string>

namespace allot {

inline void AppendField(std::string& key, uint64_t number) {
  for (; number >= 0x80; number >>= 7) key += static_cast<char>(number | 0x80);
  key += static_cast<char>(number);
}

inline void AppendField(std::string& key, absl::string_view text) {
  AppendField(key, text.size());
  key.append(text.data(), text.size());
}

template <class... Fields>
void AppendToKey(std::string& key, const Fields&... fields) {
  (AppendField(key, fields), ...);
}

}  // namespace allot
