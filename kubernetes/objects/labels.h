// An object's labels.
#pragma once

#include "kubernetes/api/json.h"

namespace allot::kubernetes {

using Labels = std::vector<std::pair<std::string, std::string>>;  // sorted by key

inline constexpr char kHostnameLabel[] = "kubernetes.io/hostname";

inline Labels ParseLabels(JsonView object) {
  const auto fields = object.AsObject();
  Labels labels;
  labels.reserve(fields.size());
  for (const auto& [key, value] : fields) labels.emplace_back(key, value.AsStringView());
  std::ranges::sort(labels);
  return labels;
}

// Null if the key is absent.
inline const std::string* FindLabel(const Labels& labels, absl::string_view key) {
  const auto label = std::ranges::find(labels, key, &Labels::value_type::first);
  return label == labels.end() ? nullptr : &label->second;
}

// The value of an annotation or, without it, of a label with the same key.
inline absl::string_view GetAnnotationOrLabel(JsonView metadata, absl::string_view key) {
  const JsonView annotation = metadata["annotations"][key];
  return (annotation.exists() ? annotation : metadata["labels"][key]).AsStringView();
}

}  // namespace allot::kubernetes
