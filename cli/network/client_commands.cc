// status, explain and apply: each is one call to a master.
#include <allot/client.h>
#include <allot/json.h>
#include <allot/scenario.h>
#include <allot/translate.h>

#include <iostream>

#include "base/status.h"
#include "cli/network/flags.h"
#include "cli/network/response_formatter.h"
#include "messages/utf8.h"

namespace allot::cli {
namespace {

absl::StatusOr<v1::Reply> CallMaster(const CallFlags& flags, const v1::Request& request) {
  ALLOT_ASSIGN_OR_RETURN(address, ToAddress(flags.address));
  ALLOT_ASSIGN_OR_RETURN(timeout, FlagToDuration("--timeout", flags.timeout));
  return Administer(address, request, timeout);
}

int ReportCallError(const absl::Status& error) {
  if (absl::IsUnavailable(error) || absl::IsDeadlineExceeded(error))
    return ReportError(error, kNoAnswer);
  return ReportError(
      error, absl::IsPermissionDenied(error) || absl::IsDataLoss(error) ? kRefused : kBadInput);
}

int PrintAnswer(const CallFlags& flags, const v1::Request& query, bool json) {
  const absl::StatusOr<v1::Reply> reply = CallMaster(flags, query);
  if (!reply.ok()) return ReportCallError(reply.status());
  if (!reply->refusals().empty()) return ReportError(ToStatus(reply->refusals(0)), kRefused);
  for (const v1::Answer& answer : reply->answers()) {
    if (json) {
      std::cout << (answer.has_report() ? ToJson(answer.report()) : ToJson(answer.explanation()));
    } else {
      std::cout << FormatAnswer(answer);
    }
  }
  return 0;
}

}  // namespace

int Run(const StatusFlags& flags) {
  v1::Request query;
  query.add_events()->mutable_describe();
  return PrintAnswer(flags, query, flags.json);
}

int Run(const ExplainFlags& flags) {
  if (!IsUtf8(flags.framework) || !IsUtf8(flags.task)) {
    const char* argument_name = IsUtf8(flags.framework) ? "TASK" : "FRAMEWORK";
    return ReportError(InvalidArgumentError(argument_name, " is not valid UTF-8"), kBadInput);
  }
  v1::Request query;
  v1::Explain& explain = *query.add_events()->mutable_explain();
  explain.set_framework(flags.framework);
  explain.set_task(flags.task);
  return PrintAnswer(flags, query, flags.json);
}

int Run(const ApplyFlags& flags) {
  const absl::StatusOr<Scenario> scenario = ReadScenario(flags.file);
  if (!scenario.ok()) return ReportError(scenario.status(), kBadInput);
  if (scenario->options) {
    return ReportError(
        InvalidArgumentError(flags.file,
                             ": a running master takes no set line; give it to allot serve"),
        kBadInput);
  }
  const absl::StatusOr<v1::Reply> reply = CallMaster(flags, *scenario->request);
  if (!reply.ok()) return ReportCallError(reply.status());
  for (const v1::Answer& answer : reply->answers()) std::cout << FormatAnswer(answer);
  for (const v1::Refusal& refusal : reply->refusals()) {
    std::cerr << "refused: line " << scenario->lines.at(refusal.event()) << ": " << refusal.reason()
              << "\n";
  }
  return reply->refusals().empty() ? 0 : kRefused;
}

}  // namespace allot::cli
