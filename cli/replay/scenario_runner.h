#pragma once

#include <allot/catalog.h>

#include <memory>
#include <optional>

#include "cli/replay/replay_session.h"
#include "messages/scenario/line_parser.h"
#include "messages/scenario/line_reader.h"

namespace allot::cli {

// Turns a scenario's lines into events. It reads ahead of the allocator, and waits for it only
// where a line needs the outstanding offers.
class ScenarioRunner {
 public:
  ScenarioRunner(std::unique_ptr<LineReader> reader, const ReplayFlags& flags,
                 ReplaySession::Sender send);

  // Continues until it needs a reply. Returns the exit status at the end.
  std::optional<int> Resume();

  ReplaySession& session() { return session_; }
  // The options are final once a request has been sent.
  Options options() const { return parser_.options().value_or(Options()); }

 private:
  // Returns false if it needs a reply first.
  bool RunStep();
  absl::Status ReadLine();
  absl::Status ExecuteLine(LineParser::Type type);
  absl::Status AnswerOffers(const Command& command);
  absl::Status FillOffers(const Fill& fill, const v1::Accept& prototype);

  std::unique_ptr<LineReader> reader_;
  LineParser parser_;
  OutputWriter output_;
  ReplaySession session_;
  Catalog catalog_;
  std::optional<LineParser::Type> line_;  // read, and not yet executed
  std::optional<absl::Status> final_status_;
  uint64_t filled_tasks_ = 0;
};

}  // namespace allot::cli
