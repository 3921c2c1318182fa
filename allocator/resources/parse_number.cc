// Parses decimal numbers with units, exactly.
#include "allocator/resources/parse_number.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <allot/catalog.h>
#include <allot/limits.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/status.h"

namespace allot {
namespace {

using absl::string_view;

// Scales a number by multiplier * 10^exponent.
struct Unit {
  string_view suffix;
  int64_t multiplier = 1;
  int64_t exponent = 0;
};

constexpr std::array<Unit, 4> kByteUnits = {
    {{"Ki", 9'765'625, -10}, {"Mi"}, {"Gi", 1024}, {"Ti", int64_t{1024} * 1024}}};
constexpr std::array<Unit, 1> kCountUnits = {{{"m", 1, -3}}};
constexpr std::array<Unit, 4> kTimeUnits = {{{"s"}, {"m", 60}, {"h", 3600}, {"d", 86'400}}};

// The value digits * 10^exponent, and the text that follows it.
struct Decimal {
  bool is_negative = false;
  std::string digits;  // empty if the text does not start with a number
  int64_t exponent = 0;
  string_view suffix;
};

// Returns whether the sign is a minus.
bool ConsumeSign(string_view& text) {
  return !absl::ConsumePrefix(&text, "+") && absl::ConsumePrefix(&text, "-");
}

// Consumes "e-3" and the like. The magnitude is clamped to 2^30.
int64_t ConsumeExponent(string_view& text) {
  string_view rest = text;
  if (!absl::ConsumePrefix(&rest, "e") && !absl::ConsumePrefix(&rest, "E")) return 0;
  const bool negative = ConsumeSign(rest);
  const string_view digits = ConsumeDigits(rest);
  if (digits.empty()) return 0;
  text = rest;
  int64_t exponent = 0;
  for (const char digit : digits)
    exponent = std::min<int64_t>(exponent * 10 + digit - '0', 1 << 30);
  return negative ? -exponent : exponent;
}

Decimal ScanDecimal(string_view text) {
  Decimal decimal{.is_negative = ConsumeSign(text), .digits = std::string(ConsumeDigits(text))};
  if (absl::ConsumePrefix(&text, ".")) {
    const string_view fraction = ConsumeDigits(text);
    decimal.digits.append(fraction.data(), fraction.size());
    decimal.exponent = -std::ssize(fraction);
  }
  if (!decimal.digits.empty()) decimal.exponent += ConsumeExponent(text);
  decimal.suffix = text;
  return decimal;
}

void ApplyUnit(const Unit& unit, Decimal& decimal) {
  int64_t carry = 0;
  for (auto digit = decimal.digits.rbegin(); digit != decimal.digits.rend(); ++digit) {
    carry += (*digit - '0') * unit.multiplier;
    *digit = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  decimal.digits.insert(0, absl::StrCat(carry));
  decimal.exponent += unit.exponent;
}

absl::StatusOr<Amount> RoundToThousandths(const Decimal& decimal, string_view text) {
  const int64_t digit_count = std::ssize(decimal.digits);
  const auto get_digit = [&](int64_t index) {
    return index < 0 || index >= digit_count ? 0 : decimal.digits[index] - '0';
  };
  int64_t index = 0;
  while (index < digit_count && get_digit(index) == 0) ++index;
  if (index == digit_count) return 0;
  if (decimal.is_negative) return OutOfRangeError(Quoted(text), " is negative");

  const int64_t first_dropped = digit_count + decimal.exponent + 3;
  Amount amount = 0;
  for (; index < first_dropped && amount <= limits::kMaxSum / 10; ++index) {
    amount = amount * 10 + get_digit(index);
  }
  if (get_digit(first_dropped) >= 5) ++amount;
  if (index < first_dropped || amount > limits::kMaxSum) {
    return OutOfRangeError(Quoted(text), " is past the limit of ", FormatAmount(limits::kMaxSum),
                           " for a sum, and of ", FormatAmount(limits::kMaxAmount),
                           " for a resource");
  }
  return amount;
}

absl::Status MakeSyntaxError(const Decimal& decimal, string_view text, string_view unit_hint) {
  for (const string_view word : {"nan", "inf", "infinity"}) {
    if (decimal.digits.empty() && absl::EqualsIgnoreCase(decimal.suffix, word)) {
      return OutOfRangeError(Quoted(text), " is not a finite number");
    }
  }
  string_view hint;
  if (!decimal.digits.empty() && decimal.suffix.front() == ',') {
    hint = "write decimals with a point, no thousands separator, and ';' between items";
  } else if (!decimal.digits.empty() && absl::ascii_isalpha(decimal.suffix.back())) {
    hint = unit_hint;
  }
  return InvalidArgumentError(Quoted(text), " is not a number", hint.empty() ? "" : ": ", hint);
}

absl::StatusOr<Amount> ConvertDecimal(Decimal decimal, string_view text,
                                      std::span<const Unit> units, string_view unit_hint) {
  if (decimal.digits.empty()) return MakeSyntaxError(decimal, text, unit_hint);
  if (!decimal.suffix.empty()) {
    const auto unit =
        std::ranges::find(units, absl::StripLeadingAsciiWhitespace(decimal.suffix), &Unit::suffix);
    if (unit == units.end()) return MakeSyntaxError(decimal, text, unit_hint);
    ApplyUnit(*unit, decimal);
  }
  return RoundToThousandths(decimal, text);
}

absl::StatusOr<Amount> ParseMebibytes(string_view text) {
  Decimal decimal = ScanDecimal(text);
  if (absl::EndsWith(decimal.suffix, "iB")) decimal.suffix.remove_suffix(1);
  const string_view suffix = absl::StripLeadingAsciiWhitespace(decimal.suffix);
  for (const Unit& unit : kByteUnits) {
    if (decimal.digits.empty() || suffix.empty() ||
        absl::ascii_toupper(suffix.front()) != unit.suffix.front()) {
      continue;
    }
    if (suffix.size() == 1 || absl::EqualsIgnoreCase(suffix.substr(1), "B")) {
      return InvalidArgumentError(
          Quoted(text), " is ambiguous, as its unit may be decimal or binary: write ",
          Quoted(absl::StrCat(text.substr(0, decimal.suffix.data() - text.data()), unit.suffix)),
          ", or a number of MiB");
    }
  }
  return ConvertDecimal(std::move(decimal), text, kByteUnits,
                        "mem and disk are in MiB, and accept the units Ki, Mi, Gi and Ti");
}

}  // namespace

string_view ConsumeDigits(string_view& text) {
  size_t length = 0;
  while (length < text.size() && absl::ascii_isdigit(text[length])) ++length;
  const string_view digits = text.substr(0, length);
  text.remove_prefix(length);
  return digits;
}

absl::StatusOr<Amount> ParseAmount(string_view text) {
  return ConvertDecimal(ScanDecimal(text), text, {}, "write it without a unit");
}

absl::StatusOr<Amount> ParseResourceAmount(string_view name, string_view text) {
  if (name == "mem" || name == "disk") return ParseMebibytes(text);
  return ConvertDecimal(ScanDecimal(text), text, kCountUnits,
                        "only mem and disk accept Ki, Mi, Gi and Ti; other resources accept m, "
                        "for thousandths");
}

absl::StatusOr<int64_t> ParseMilliseconds(string_view text) {
  return ConvertDecimal(ScanDecimal(text), text, kTimeUnits,
                        "a time is in seconds, or has one of the units s, m, h and d");
}

}  // namespace allot
