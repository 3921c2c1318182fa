#include "messages/scenario/tokenizer.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>
#include <allot/catalog.h>

#include <algorithm>
#include <limits>

#include "base/status.h"
#include "messages/numbers.h"
#include "messages/scenario/quotes.h"
#include "messages/utf8.h"

namespace allot {
namespace {

using absl::string_view;

bool IsBlank(char c) { return c == ' ' || c == '\t'; }
bool IsSeparator(char c) { return c == ',' || c == ';'; }

string_view ConsumeWord(string_view& text) {
  const char* begin = std::ranges::find_if_not(text, [](char c) { return IsBlank(c); });
  const char* end = std::find_if(begin, text.end(), [](char c) { return IsBlank(c); });
  text.remove_prefix(end - text.begin());
  return {begin, static_cast<size_t>(end - begin)};
}

// Returns 0 if `word` is not KEY=VALUE, as for "disk[path=/d]:9".
size_t GetKeyLength(string_view word) {
  const char* mark = std::ranges::find_if(
      word, [](char c) { return c == '=' || c == ':' || c == '(' || c == '['; });
  if (mark == word.end()) return 0;
  if (*mark == '=') return mark - word.begin();
  const size_t equals = absl::StartsWith(word, "launch.") ? word.find('=') : string_view::npos;
  return equals == string_view::npos ? 0 : equals;
}

bool HasAnyOf(string_view word, string_view characters) {
  return word.find_first_of(characters) != string_view::npos;
}

bool MeetAtSeparator(string_view word, string_view next) {
  return !next.empty() && (IsSeparator(word.back()) || IsSeparator(next.front()));
}

template <class Integer>
absl::StatusOr<Integer> ParseInteger(string_view what, string_view text, Integer max_value) {
  Integer value = 0;
  if (absl::SimpleAtoi(text, &value) && value <= max_value) return value;
  string_view digits = text;
  if (!absl::ConsumePrefix(&digits, "-")) absl::ConsumePrefix(&digits, "+");
  if (digits.empty() || !std::ranges::all_of(digits, absl::ascii_isdigit)) {
    return InvalidArgumentError("the ", what, " ", Quoted(text), " is not a whole number");
  }
  return OutOfRangeError("the ", what, " ", Quoted(text), " is past the limits of ",
                         std::numeric_limits<Integer>::min(), " and ", max_value);
}

}  // namespace

void Tokenizer::Split(string_view line, ScenarioSyntax syntax) {
  bare_.clear();
  next_ = 0;
  pairs_.clear();
  unquoted_.clear();
  joined_.clear();
  joined_.reserve(line.size());  // prevents reallocation, which would invalidate views
  status_ = absl::OkStatus();
  if (syntax == ScenarioSyntax::kDefault) line = Normalize(line);
  for (string_view word = ConsumeWord(line), next; !word.empty(); word = next) {
    next = ConsumeWord(line);
    // An id may end in a comma, so only values and resources are joined.
    if (MeetAtSeparator(word, next) && HasAnyOf(word, "=:([")) word = Join(word, next, line);
    if (const size_t length = GetKeyLength(word); length > 0) {
      pairs_.push_back({word.substr(0, length), word.substr(length + 1)});
    } else {
      bare_.push_back(word);
    }
  }
  if (unquoted_.empty()) return;
  std::ranges::replace(unquoted_, kQuotedBlank, ' ');
  std::ranges::replace(joined_, kQuotedBlank, ' ');
}

string_view Tokenizer::Normalize(string_view line) {
  if (const std::optional<char32_t> character = FindZeroWidthCharacter(line)) {
    Fail(FailedPreconditionError("a name has the zero-width character ",
                                 absl::StrFormat("U+%04X", uint32_t{*character}), ": remove it"));
  }
  if (!MayHaveQuotes(line)) return line;
  Fail(RemoveQuotes(line, unquoted_));
  return unquoted_;
}

// A value continues past a blank next to ',' or ';', unless that separator is a trailing one.
string_view Tokenizer::Join(string_view word, string_view& next, string_view& rest) {
  const size_t begin = joined_.size();
  bool in_brackets = false;
  while (true) {
    joined_.append(word.data(), word.size());
    if (const size_t at = word.find_last_of("()[]{}"); at != string_view::npos) {
      in_brackets = HasAnyOf(word.substr(at, 1), "([{");
    }
    if (!MeetAtSeparator(word, next)) break;
    const bool is_item = GetKeyLength(next) == 0 && (word.back() != ';' || HasAnyOf(next, ":(["));
    if (!in_brackets && !is_item) break;
    word = std::exchange(next, ConsumeWord(rest));
  }
  return string_view(joined_).substr(begin);
}

string_view Tokenizer::Next(string_view what) {
  if (next_ < bare_.size()) return bare_[next_++];
  Fail(InvalidArgumentError(what, " is missing"));
  return {};
}

bool Tokenizer::ConsumeIf(string_view word) {
  if (Peek() != word) return false;
  ++next_;
  return true;
}

bool Tokenizer::ConsumeFlag(string_view flag) {
  const auto found = std::find(bare_.begin() + static_cast<ptrdiff_t>(next_), bare_.end(), flag);
  if (found == bare_.end()) return false;
  bare_.erase(found);
  return true;
}

std::optional<string_view> Tokenizer::Find(string_view key) {
  std::optional<string_view> value;
  for (Pair& pair : pairs_) {
    if (pair.key != key) continue;
    if (value) Fail(InvalidArgumentError(key, "= is given twice"));
    pair.is_consumed = true;
    value = pair.value;
  }
  return value;
}

string_view Tokenizer::Require(string_view key) {
  const std::optional<string_view> value = Find(key);
  if (!value) Fail(InvalidArgumentError(key, "= is missing"));
  return value.value_or("");
}

size_t Tokenizer::Choose(string_view word, std::initializer_list<string_view> choices) {
  const string_view* choice = std::ranges::find(choices, word);
  if (choice != choices.end()) return choice - choices.begin();
  Fail(InvalidArgumentError(Quoted(word), " is not one of: ", absl::StrJoin(choices, ", ")));
  return 0;
}

double Tokenizer::ParseNumber(string_view text) {
  // Amounts have the same grammar and error messages. The caller checks the range.
  const absl::Status syntax = ParseAmount(text).status();
  double value = 0;
  if (absl::IsInvalidArgument(syntax) || !absl::SimpleAtod(text, &value)) Fail(syntax);
  return value;
}

double Tokenizer::ParseSeconds(string_view text) {
  if (text.empty() || !absl::ascii_isalpha(text.back())) return ParseNumber(text);
  return ToDouble(Unwrap(ParseMilliseconds(text)));
}

uint64_t Tokenizer::ParseUint64(string_view what, string_view text, uint64_t max_value) {
  return Unwrap(ParseInteger(what, text, max_value));
}

int32_t Tokenizer::ParseSigned(string_view what, string_view text) {
  return Unwrap(ParseInteger(what, text, std::numeric_limits<int32_t>::max()));
}

void Tokenizer::Fail(const absl::Status& status) {
  if (status_.ok() || (absl::IsInvalidArgument(status) && !absl::IsInvalidArgument(status_))) {
    status_ = status;
  }
}

absl::Status Tokenizer::Finish() {
  if (next_ < bare_.size())
    Fail(InvalidArgumentError("the word ", Quoted(bare_[next_]), " is not expected"));
  if (const auto left = std::ranges::find(pairs_, false, &Pair::is_consumed);
      left != pairs_.end()) {
    Fail(InvalidArgumentError("the key ", Quoted(left->key), " is unknown here"));
  }
  return status_;
}

}  // namespace allot
