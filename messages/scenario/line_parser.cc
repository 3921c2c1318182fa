#include "messages/scenario/line_parser.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <allot/allocator.h>

#include "base/status.h"
#include "messages/scenario/option_keys.h"
#include "messages/utf8.h"

namespace allot {

absl::StatusOr<LineParser::Type> LineParser::Start(absl::string_view line) {
  line_ = absl::StripAsciiWhitespace(line);
  // These two checks precede the comment check, or a whole file could be skipped as one comment.
  if (absl::StrContains(line_, '\0') || absl::StartsWith(line_, "\xFF\xFE") ||
      absl::StartsWith(line_, "\xFE\xFF")) {
    return InvalidArgumentError("the file is UTF-16 or is not text: save it as UTF-8");
  }
  if (absl::StrContains(line_, '\r')) {
    return InvalidArgumentError(
        "a carriage return is not followed by a line feed: end lines with LF or CRLF");
  }
  if (line_.empty() || line_.front() == '#') return Type::kBlank;
  if (!IsUtf8(line_)) return InvalidArgumentError("the line is not UTF-8: save the file as UTF-8");
  if (line_.front() == '>') return Type::kExpectation;
  tokens_.Split(line_, syntax_);
  if (tokens_.ConsumeIf("set")) return Type::kSet;
  const absl::string_view command = tokens_.Peek();
  const bool answers = command == "accept" || command == "decline" || command == "fill";
  return answers ? Type::kAnswerToOffers : Type::kEvent;
}

std::string LineParser::GetExpectation() const {
  return absl::StrJoin(absl::StrSplit(line_.substr(1), absl::ByAnyChar(" \t"), absl::SkipEmpty()),
                       " ");
}

absl::Status LineParser::ApplySet() {
  if (had_command_)
    tokens_.Fail(FailedPreconditionError("`set` must come before any other command"));
  Options options = options_.value_or(Options());
  ReadOptionKeys(tokens_, options);
  ALLOT_RETURN_IF_ERROR(tokens_.Finish());
  if (const absl::Status valid = Allocator::Create(options).status(); !valid.ok()) {
    return OutOfRangeError(valid.message());
  }
  options_ = std::move(options);
  return absl::OkStatus();
}

absl::StatusOr<Command> LineParser::Parse(RequestBuilder& request) {
  had_command_ = true;
  const Command command = ParseCommand(tokens_, request);
  ALLOT_RETURN_IF_ERROR(tokens_.Finish());
  return command;
}

}  // namespace allot
