#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/str_split.h>
#include <absl/strings/string_view.h>
#include <allot/scenario.h>

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace allot {

// Splits one scenario line into positional tokens and KEY=VALUE pairs, which a parser consumes.
//
// An error is stored for Finish(), and the parser continues with a default value. A line that is
// both malformed (kInvalidArgument) and refused (any other code) is thus reported as malformed.
class Tokenizer {
 public:
  struct Pair {
    absl::string_view key;
    absl::string_view value;
    bool is_consumed = false;
  };

  // The tokens are valid as long as `line` is, until the next call.
  void Split(absl::string_view line, ScenarioSyntax syntax);

  // Consumes the next positional token. `what` names it if it is missing, as in "the agent id".
  absl::string_view Next(absl::string_view what);
  // Returns an empty string if no positional token is left.
  absl::string_view Peek() const { return next_ < bare_.size() ? bare_[next_] : ""; }
  bool ConsumeIf(absl::string_view token);
  // Like ConsumeIf(), for a token at any remaining position.
  bool ConsumeFlag(absl::string_view flag);

  // These consume the pair with `key`.
  std::optional<absl::string_view> Find(absl::string_view key);
  absl::string_view Require(absl::string_view key);
  // Returns an empty string if `key` is absent.
  std::string GetString(absl::string_view key) { return std::string(Find(key).value_or("")); }
  // For keys that may repeat, in order. The caller sets `is_consumed`.
  std::span<Pair> pairs() { return pairs_; }

  // Returns the index of `word` in `choices`.
  size_t Choose(absl::string_view word, std::initializer_list<absl::string_view> choices);
  double ParseNumber(absl::string_view text);
  // Also accepts the units s, m, h and d.
  double ParseSeconds(absl::string_view text);
  // `what` names the value in an error, as in "count".
  template <class Integer>
  Integer ParseUnsigned(absl::string_view what, absl::string_view text,
                        Integer max_value = std::numeric_limits<Integer>::max()) {
    return static_cast<Integer>(ParseUint64(what, text, max_value));
  }
  int32_t ParseSigned(absl::string_view what, absl::string_view text);

  // Stores `status`, unless it is OK.
  void Fail(const absl::Status& status);
  template <class T>
  T Unwrap(absl::StatusOr<T> result) {
    if (result.ok()) return *std::move(result);
    Fail(result.status());
    return T();
  }
  // Also fails if a token was not consumed.
  absl::Status Finish();

 private:
  absl::string_view Normalize(absl::string_view line);
  absl::string_view Join(absl::string_view word, absl::string_view& next, absl::string_view& rest);
  uint64_t ParseUint64(absl::string_view what, absl::string_view text, uint64_t max_value);

  std::vector<absl::string_view> bare_;  // the positional tokens
  size_t next_ = 0;
  std::vector<Pair> pairs_;
  std::string unquoted_;  // the line without its quotes, if it has any
  std::string joined_;    // the values that had blanks next to a separator
  absl::Status status_;
};

// Splits `list`, and skips empty items.
inline auto SplitList(absl::string_view list, char separator) {
  return absl::StrSplit(list, absl::ByChar(separator), absl::SkipEmpty());
}

}  // namespace allot
