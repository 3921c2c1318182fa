#include <absl/strings/str_join.h>
#include <allot/scenario.h>
#include <allot/translate.h>
#include <google/protobuf/util/message_differencer.h>

#include "base/status.h"
#include "messages/numbers.h"

namespace allot {
namespace {

// Keeps the order of `quantities`, so that the round trip is exact.
std::string FormatKeyValue(absl::string_view key, const QuantityMessages& quantities) {
  if (quantities.empty()) return "";
  const auto format = [](std::string* text, const v1::Quantity& quantity) {
    absl::StrAppend(text, quantity.name(), ":", FormatAmount(quantity.thousandths()));
  };
  return absl::StrCat(" ", key, "=", absl::StrJoin(quantities, ";", format));
}

std::string Format(const v1::SetQuota& quota) {
  return absl::StrCat("quota ", quota.role(), FormatKeyValue("guarantees", quota.guarantees()),
                      FormatKeyValue("limits", quota.limits()), quota.lend() ? " lend" : "");
}

std::string Format(const v1::SetWeight& weight) {
  return absl::StrCat("weight ", weight.role(), " ", FormatDouble(weight.weight()));
}

std::string Format(const v1::SetLimit& limit) {
  const v1::Tenant& tenant = limit.tenant();
  return absl::StrCat("limit ", limit.role(), tenant.has_user() ? " user=" : "", tenant.user(),
                      tenant.has_group() ? " group=" : "", tenant.group(),
                      FormatKeyValue("limits", limit.limits()));
}

std::string Format(const v1::SetWhitelist& whitelist) {
  if (whitelist.off()) return "whitelist off";
  const std::string hostnames = absl::StrJoin(whitelist.hostnames(), ",");
  return absl::StrCat("whitelist ", hostnames, hostnames.empty() || hostnames == "off" ? "," : "");
}

std::string Format(const v1::SetMaintenance& maintenance) {
  std::string line = absl::StrCat("maintenance ", maintenance.agent());
  if (!maintenance.has_unavailability()) return line + " off";
  const v1::Unavailability& when = maintenance.unavailability();
  absl::StrAppend(&line, " start=", FormatDouble(when.start_seconds()));
  if (when.has_duration_seconds()) {
    absl::StrAppend(&line, " duration=", FormatDouble(when.duration_seconds()));
  }
  return line;
}

absl::StatusOr<std::string> Format(const v1::Event& event) {
  if (event.has_set_quota()) return Format(event.set_quota());
  if (event.has_set_weight()) return Format(event.set_weight());
  if (event.has_set_limit()) return Format(event.set_limit());
  if (event.has_set_whitelist()) return Format(event.set_whitelist());
  if (event.has_set_maintenance()) return Format(event.set_maintenance());
  return InvalidArgumentError(
      "the event is not a quota, a weight, a limit, a whitelist or maintenance");
}

}  // namespace

absl::StatusOr<std::string> FormatSetting(const v1::Event& event) {
  ALLOT_ASSIGN_OR_RETURN(line, Format(event));
  // A round trip detects the values that scenario text cannot represent.
  const absl::StatusOr<Scenario> parsed = ParseScenario(line, "", ScenarioSyntax::kStored);
  v1::Event known_fields = event;
  known_fields.DiscardUnknownFields();
  if (!parsed.ok() || parsed->request->events_size() != 1 ||
      !google::protobuf::util::MessageDifferencer::Equivalent(parsed->request->events(0),
                                                              known_fields)) {
    return InvalidArgumentError("the setting ", Quoted(line),
                                " cannot be written as a scenario line");
  }
  return line;
}

}  // namespace allot
