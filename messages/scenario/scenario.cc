#include <allot/scenario.h>

#include "base/status.h"
#include "messages/scenario/line_parser.h"
#include "messages/scenario/line_reader.h"

namespace allot {
namespace {

absl::Status ReadLines(LineReader& reader, ScenarioSyntax syntax, Scenario& scenario) {
  LineParser parser(syntax);
  RequestBuilder request;
  while (true) {
    ALLOT_ASSIGN_OR_RETURN(line, reader.Next());
    if (!line) break;
    ALLOT_ASSIGN_OR_RETURN(type, parser.Start(*line));
    if (type == LineParser::Type::kAnswerToOffers) {
      return InvalidArgumentError("only `allot replay` can accept, decline or fill offers");
    }
    if (type == LineParser::Type::kSet) ALLOT_RETURN_IF_ERROR(parser.ApplySet());
    if (type != LineParser::Type::kEvent) continue;
    ALLOT_ASSIGN_OR_RETURN(command, parser.Parse(request));
    request.Append(*command.event);
    scenario.lines.push_back(reader.number());
  }
  scenario.options = parser.options();
  scenario.request = request.Take(/*id=*/0);
  return absl::OkStatus();
}

absl::StatusOr<Scenario> Read(LineReader& reader, ScenarioSyntax syntax) {
  Scenario scenario;
  const absl::Status status = ReadLines(reader, syntax, scenario);
  if (!status.ok()) return reader.AddLocation(status);
  return scenario;
}

}  // namespace

absl::StatusOr<Scenario> ParseScenario(absl::string_view text, absl::string_view name,
                                       ScenarioSyntax syntax) {
  LineReader reader(text, name);
  return Read(reader, syntax);
}

absl::StatusOr<Scenario> ReadScenario(const std::string& path) {
  ALLOT_ASSIGN_OR_RETURN(reader, LineReader::Open(path));
  return Read(*reader, ScenarioSyntax::kDefault);
}

}  // namespace allot
