#include "kubernetes/objects/quantity.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <allot/limits.h>

namespace allot::kubernetes {
namespace {

struct QuantitySuffix {
  absl::string_view text;
  int decimal_exponent = 0;
  int binary_exponent = 0;
};

// The largest first.
constexpr QuantitySuffix kQuantitySuffixes[] = {{"Ei", 0, 60}, {"E", 18}, {"Pi", 0, 50}, {"P", 15},
                                                {"Ti", 0, 40}, {"T", 12}, {"Gi", 0, 30}, {"G", 9},
                                                {"Mi", 0, 20}, {"M", 6},  {"Ki", 0, 10}, {"k", 3},
                                                {"", 0},       {"m", -3}, {"u", -6},     {"n", -9}};

std::optional<QuantitySuffix> ParseSuffix(absl::string_view text) {
  for (const QuantitySuffix& suffix : kQuantitySuffixes) {
    if (suffix.text == text) return suffix;
  }
  int exponent = 0;
  if (absl::ascii_tolower(text[0]) != 'e' || !absl::SimpleAtoi(text.substr(1), &exponent)) {
    return std::nullopt;
  }
  return QuantitySuffix{text, exponent};
}

// Rounds up, and saturates.
absl::int128 ScaleByPowerOfTen(absl::int128 value, int64_t exponent) {
  const absl::int128 maximum = absl::int128(1'000'000'000'000) * 1'000'000'000'000;
  for (; exponent > 0 && value > 0 && value < maximum; --exponent) value *= 10;
  for (; exponent < 0 && value > 1; ++exponent) value = (value + 9) / 10;
  return std::min(value, maximum);
}

}  // namespace

std::optional<absl::int128> ParseQuantity(absl::string_view text) {
  absl::ConsumePrefix(&text, "+");
  const absl::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::optional<QuantitySuffix> suffix = ParseSuffix(text.substr(number.size()));
  if (!suffix || number.empty() || number == "." || std::ranges::count(number, '.') > 1) {
    return std::nullopt;
  }
  absl::int128 mantissa = 0;  // 19 significant digits
  int64_t exponent = int64_t{suffix->decimal_exponent} + 3;
  bool is_fraction = false;
  bool is_truncated = false;
  for (const char digit : number) {
    if (digit == '.') {
      is_fraction = true;
    } else if (mantissa < 1'000'000'000'000'000'000) {
      mantissa = mantissa * 10 + (digit - '0');
      exponent -= is_fraction;
    } else {
      is_truncated |= digit != '0';
      exponent += !is_fraction;
    }
  }
  return ScaleByPowerOfTen((mantissa + int{is_truncated}) << suffix->binary_exponent, exponent);
}

ResourceList ParseResourceList(JsonView object) {
  ResourceList resources;
  for (const auto& [name, value] : object.AsObject()) {
    // Outside the built-in types, a quantity may be a JSON number.
    const std::string text = value.AsStringView().empty() ? value.Serialize() : value.AsString();
    if (const auto thousandths = ParseQuantity(text)) resources.emplace(name, *thousandths);
  }
  return resources;
}

bool IsMeasuredInBytes(absl::string_view resource_name) {
  return resource_name == "memory" || resource_name == "ephemeral-storage" ||
         absl::StartsWith(resource_name, "hugepages-");
}

Amount ToAllocatorAmount(absl::string_view resource_name, absl::int128 thousandths) {
  absl::int128 amount = thousandths;
  if (resource_name != "cpu") {
    amount = (thousandths + 999) / 1000 * (IsMeasuredInBytes(resource_name) ? 1 : kUnit);
  }
  return static_cast<Amount>(std::min<absl::int128>(amount, limits::kMaxSum + 1));
}

Quantities ToAllocatorQuantities(const ResourceList& resources) {
  Quantities quantities;
  quantities.reserve(resources.size());
  for (const auto& [name, thousandths] : resources) {
    if (thousandths > 0) quantities.push_back({name, ToAllocatorAmount(name, thousandths)});
  }
  return quantities;
}

std::string FormatBytes(int64_t byte_count) {
  for (const QuantitySuffix& suffix : kQuantitySuffixes) {
    const auto unit = static_cast<int64_t>(
        ScaleByPowerOfTen(absl::int128(1) << suffix.binary_exponent, suffix.decimal_exponent));
    if (byte_count >= unit && byte_count % unit == 0) {
      return absl::StrCat(byte_count / unit, suffix.text);
    }
  }
  return "0";
}

}  // namespace allot::kubernetes
