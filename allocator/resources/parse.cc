// Parses the text form of resources.
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <allot/catalog.h>

#include <algorithm>

#include "allocator/resources/parse_number.h"
#include "base/status.h"

namespace allot {
namespace {

using absl::string_view;
using absl::StripAsciiWhitespace;

auto Split(string_view text, char separator) {
  return absl::StrSplit(text, absl::ByChar(separator), absl::SkipWhitespace());
}

// Consumes `open`...`close`, and returns what is between them.
absl::StatusOr<string_view> ConsumeEnclosed(string_view& text, char close) {
  const size_t end = text.find(close);
  if (end == string_view::npos) {
    return InvalidArgumentError(Quoted(text), " lacks its closing '", string_view(&close, 1), "'");
  }
  const string_view inside = text.substr(1, end - 1);
  text.remove_prefix(end + 1);
  return inside;
}

absl::Status ParseReservations(string_view text, KindSpec& kind) {
  if (StripAsciiWhitespace(text) == "*") return absl::OkStatus();
  for (string_view item : absl::StrSplit(text, ',')) {
    item = StripAsciiWhitespace(item);
    if (item.empty())
      return InvalidArgumentError("the reservations ", Quoted(text), " lack a role");
    const size_t at = item.find('@');
    Reservation& reservation = kind.reservations.emplace_back();
    reservation.role = std::string(item.substr(0, at));
    reservation.dynamic = at != string_view::npos;
    if (reservation.dynamic) reservation.principal = std::string(item.substr(at + 1));
  }
  return absl::OkStatus();
}

absl::Status ParseTag(string_view tag, KindSpec& kind) {
  const std::pair<string_view, string_view> parts = absl::StrSplit(tag, absl::MaxSplits('=', 1));
  const auto& [key, value] = parts;
  if (tag == "revocable") {
    kind.revocable = true;
  } else if (tag == "shared") {
    kind.shared = true;
  } else if (key == "volume" && !value.empty()) {
    if (kind.volume) return InvalidArgumentError("a resource has two volume ids");
    kind.volume = Volume{.id = std::string(value)};
  } else if ((key == "path" || key == "mount") && !value.empty()) {
    if (kind.source) return InvalidArgumentError("a resource has two disk sources");
    kind.source =
        DiskSource{.type = key == "path" ? DiskSource::Type::kPath : DiskSource::Type::kMount,
                   .root = std::string(value)};
  } else {
    return InvalidArgumentError("the tag ", Quoted(tag),
                                " is not revocable, shared, volume=ID, path=ROOT or mount=ROOT");
  }
  return absl::OkStatus();
}

absl::Status ConsumeKind(string_view& text, KindSpec& kind) {
  const size_t name_end = std::min(text.find_first_of("([:"), text.size());
  const string_view name = StripAsciiWhitespace(text.substr(0, name_end));
  if (name.empty()) return InvalidArgumentError(Quoted(text), " lacks a resource name");
  kind.name.assign(name.data(), name.size());
  kind.reservations.clear();
  kind.source.reset();
  kind.volume.reset();
  kind.provider.clear();
  kind.shared = kind.revocable = false;
  text.remove_prefix(name_end);
  if (absl::StartsWith(text, "(")) {
    ALLOT_ASSIGN_OR_RETURN(reservations, ConsumeEnclosed(text, ')'));
    ALLOT_RETURN_IF_ERROR(ParseReservations(reservations, kind));
  }
  if (absl::StartsWith(text, "[")) {
    ALLOT_ASSIGN_OR_RETURN(tags, ConsumeEnclosed(text, ']'));
    for (const string_view tag : Split(tags, ',')) {
      ALLOT_RETURN_IF_ERROR(ParseTag(StripAsciiWhitespace(tag), kind));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Range> ParseRange(string_view text) {
  string_view rest = StripAsciiWhitespace(text);
  const string_view begin = ConsumeDigits(rest);
  const bool dash = absl::ConsumePrefix(&rest, "-");
  const string_view end = ConsumeDigits(rest);
  if (begin.empty() || !dash || end.empty() || !rest.empty()) {
    return InvalidArgumentError(Quoted(text), " is not a range such as 80-89 or 80-80");
  }
  Range range;
  if (!absl::SimpleAtoi(begin, &range.begin) || !absl::SimpleAtoi(end, &range.end)) {
    return OutOfRangeError("the range ", Quoted(text), " is past the limit of 2^64-1");
  }
  return range;
}

absl::Status ParseValue(string_view text, ResourceSpec& spec) {
  spec.amount = 0;
  spec.ranges.clear();
  spec.items.clear();
  const bool is_ranges = absl::StartsWith(text, "[");
  if (!is_ranges && !absl::StartsWith(text, "{")) {
    spec.kind.type = ValueType::kScalar;
    ALLOT_ASSIGN_OR_RETURN(amount, ParseResourceAmount(spec.kind.name, text));
    spec.amount = amount;
    return absl::OkStatus();
  }
  spec.kind.type = is_ranges ? ValueType::kRanges : ValueType::kSet;
  ALLOT_ASSIGN_OR_RETURN(members, ConsumeEnclosed(text, is_ranges ? ']' : '}'));
  if (!text.empty()) return InvalidArgumentError("';' is missing before ", Quoted(text));
  for (const string_view member : Split(members, ',')) {
    if (is_ranges) {
      ALLOT_ASSIGN_OR_RETURN(range, ParseRange(member));
      spec.ranges.push_back(range);
    } else {
      spec.items.emplace_back(StripAsciiWhitespace(member));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Quantities> ParseQuantities(string_view text) {
  Quantities quantities;
  for (const string_view item : Split(text, ';')) {
    const size_t colon = item.find(':');
    const string_view name = StripAsciiWhitespace(item.substr(0, colon));
    if (colon == string_view::npos || name.empty() ||
        name.find_first_of("([") != string_view::npos) {
      return InvalidArgumentError(Quoted(item), " is not a quantity such as cpus:4");
    }
    ALLOT_ASSIGN_OR_RETURN(amount,
                           ParseResourceAmount(name, StripAsciiWhitespace(item.substr(colon + 1))));
    quantities.push_back({std::string(name), amount});
  }
  return quantities;
}

absl::Status ParseResource(string_view text, ResourceSpec& spec) {
  string_view rest = text;
  ALLOT_RETURN_IF_ERROR(ConsumeKind(rest, spec.kind));
  if (!absl::ConsumePrefix(&rest, ":")) {
    return InvalidArgumentError(Quoted(text), " is not a resource such as cpus:4");
  }
  return ParseValue(StripAsciiWhitespace(rest), spec);
}

absl::StatusOr<std::vector<ResourceSpec>> ParseResources(string_view text) {
  std::vector<ResourceSpec> specs;
  for (const string_view item : Split(text, ';')) {
    ALLOT_RETURN_IF_ERROR(ParseResource(item, specs.emplace_back()));
  }
  return specs;
}

}  // namespace allot
