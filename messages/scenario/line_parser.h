#pragma once

#include <allot/events.h>

#include <optional>

#include "messages/scenario/command_parser.h"

namespace allot {

// Parses the lines of one scenario, in order. kInvalidArgument means that a line is malformed, and
// any other failure that it is refused.
class LineParser {
 public:
  enum class Type : uint8_t {
    kBlank,  // or a comment
    kExpectation,
    kSet,
    kEvent,
    kAnswerToOffers,  // `accept`, `decline` or `fill`
  };

  explicit LineParser(ScenarioSyntax syntax = ScenarioSyntax::kDefault) : syntax_(syntax) {}

  // `line` must outlive the calls below that parse it, and their results.
  absl::StatusOr<Type> Start(absl::string_view line);

  // For a kExpectation: its tokens, joined with single spaces.
  std::string GetExpectation() const;
  // For a kSet.
  absl::Status ApplySet();
  // For the others.
  absl::StatusOr<Command> Parse(RequestBuilder& request);

  // Present once a `set` line has been applied.
  const std::optional<Options>& options() const { return options_; }

 private:
  ScenarioSyntax syntax_;
  absl::string_view line_;
  Tokenizer tokens_;
  std::optional<Options> options_;
  bool had_command_ = false;
};

}  // namespace allot
