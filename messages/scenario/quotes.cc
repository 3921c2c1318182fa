#include "messages/scenario/quotes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <allot/catalog.h>

#include <algorithm>
#include <array>

#include "base/status.h"

namespace allot {
namespace {

using absl::string_view;

struct QuotePair {
  string_view open;
  string_view close;
};

// Word processors and chat programs substitute the last two.
constexpr std::array<QuotePair, 4> kQuotePairs = {
    {{"\"", "\""}, {"'", "'"}, {"\u201C", "\u201D"}, {"\u2018", "\u2019"}}};
constexpr string_view kBeforeValue = " \t=~,;:&|({";
constexpr string_view kAfterValue = " \t=!,;:&|)}";

size_t FindClosingQuote(string_view text, string_view quote) {
  size_t index = text.find(quote);
  while (index != string_view::npos && index + quote.size() < text.size() &&
         !absl::StrContains(kAfterValue, text[index + quote.size()])) {
    index = text.find(quote, index + 1);
  }
  return index;
}

void AppendQuotedValue(string_view value, std::string& output) {
  value = absl::StripAsciiWhitespace(value);
  while (!value.empty()) {
    const string_view word = value.substr(0, value.find_first_of(" \t"));
    output.append(word.data(), word.size());
    const string_view rest = absl::StripLeadingAsciiWhitespace(value.substr(word.size()));
    if (!rest.empty() && !absl::StrContains(",;", word.back()) &&
        !absl::StrContains(",;", rest.front())) {
      output.append(value.size() - word.size() - rest.size(), kQuotedBlank);
    }
    value = rest;
  }
}

}  // namespace

bool MayHaveQuotes(string_view line) {
  return absl::StrContains(line, '"') || absl::StrContains(line, '\'') ||
         absl::StrContains(line, '\xE2');
}

absl::Status RemoveQuotes(string_view line, std::string& output) {
  output.clear();
  for (bool at_value_start = true; !line.empty();) {
    const QuotePair* quotes = std::ranges::find_if(
        kQuotePairs, [&](const QuotePair& pair) { return absl::StartsWith(line, pair.open); });
    if (!at_value_start || quotes == kQuotePairs.end()) {
      at_value_start = absl::StrContains(kBeforeValue, line.front());
      output.push_back(line.front());
      line.remove_prefix(1);
      continue;
    }
    const string_view rest = line.substr(quotes->open.size());
    const size_t length = FindClosingQuote(rest, quotes->close);
    if (length == string_view::npos) {
      return InvalidArgumentError("the value ", Quoted(rest), " lacks its closing quote (",
                                  quotes->close, ")");
    }
    AppendQuotedValue(rest.substr(0, length), output);
    line = rest.substr(length + quotes->close.size());
  }
  return absl::OkStatus();
}

}  // namespace allot
