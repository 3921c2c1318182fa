#include "kubernetes/api/json.h"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>

#include "base/status.h"

namespace allot::kubernetes {

absl::StatusOr<Json> ParseJson(absl::string_view text) {
  boost::json::parse_options options;
  options.max_depth = 256;
  options.allow_invalid_utf8 = true;
  boost::json::error_code error;
  Json value = boost::json::parse(
      {text.data(), text.size()}, error,
      boost::json::make_shared_resource<boost::json::monotonic_resource>(text.size()), options);
  if (error) return InvalidArgumentError("invalid JSON: ", error.message());
  return value;
}

JsonView JsonView::operator[](absl::string_view key) const {
  if (!exists() || !value_->is_object()) return {};
  const Json* field = value_->get_object().if_contains({key.data(), key.size()});
  return field == nullptr ? JsonView() : JsonView(*field);
}

absl::string_view JsonView::AsStringView() const {
  if (!exists() || !value_->is_string()) return {};
  return {value_->get_string().data(), value_->get_string().size()};
}

int64_t JsonView::AsInteger() const {
  return exists() && value_->is_int64() ? value_->get_int64() : 0;
}

bool JsonView::AsBool() const { return exists() && value_->is_bool() && value_->get_bool(); }

std::optional<absl::Time> JsonView::AsTime() const {
  absl::Time time;
  if (!exists() || !absl::ParseTime(absl::RFC3339_full, AsStringView(), &time, nullptr)) {
    return std::nullopt;
  }
  return time;
}

std::vector<std::string> JsonView::AsStrings() const {
  std::vector<std::string> strings;
  for (const JsonView element : AsArray()) strings.push_back(element.AsString());
  return strings;
}

std::span<const Json> JsonView::AsArray() const {
  if (!exists() || !value_->is_array()) return {};
  return {value_->get_array().data(), value_->get_array().size()};
}

std::vector<std::pair<absl::string_view, JsonView>> JsonView::AsObject() const {
  std::vector<std::pair<absl::string_view, JsonView>> fields;
  if (!exists() || !value_->is_object()) return fields;
  fields.reserve(value_->get_object().size());
  for (const auto& field : value_->get_object()) {
    fields.emplace_back(absl::string_view(field.key().data(), field.key().size()), field.value());
  }
  return fields;
}

JsonView JsonView::FindElement(absl::string_view key, absl::string_view value) const {
  for (const JsonView element : AsArray()) {
    if (element[key].AsStringView() == value) return element;
  }
  return {};
}

}  // namespace allot::kubernetes
