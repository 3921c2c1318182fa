// Null-safe read access to the API's JSON, which omits zero values and writes some as null.
#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/time/time.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace allot::kubernetes {

using Json = boost::json::value;
using JsonArray = boost::json::array;
using JsonObject = boost::json::object;

// The result owns its memory, in one arena.
absl::StatusOr<Json> ParseJson(absl::string_view text);

// Points into a Json that outlives it. An absent value, a null and a value of another type all
// read as the zero value of the requested type.
class JsonView {
 public:
  JsonView() = default;
  JsonView(const Json& value) : value_(value.is_null() ? nullptr : &value) {}

  bool exists() const { return value_ != nullptr; }
  JsonView operator[](absl::string_view key) const;

  absl::string_view AsStringView() const;
  std::string AsString() const { return std::string(AsStringView()); }
  int64_t AsInteger() const;
  bool AsBool() const;
  std::optional<absl::Time> AsTime() const;
  std::vector<std::string> AsStrings() const;
  // For `for (const JsonView element : view.AsArray())`.
  std::span<const Json> AsArray() const;
  std::vector<std::pair<absl::string_view, JsonView>> AsObject() const;
  // The first element of an array whose field `key` equals `value`.
  JsonView FindElement(absl::string_view key, absl::string_view value) const;
  // Empty if the value is absent.
  std::string Serialize() const { return exists() ? boost::json::serialize(*value_) : ""; }

 private:
  const Json* value_ = nullptr;
};

}  // namespace allot::kubernetes
