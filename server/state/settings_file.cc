#include "server/state/settings_file.h"

#include "base/status.h"

namespace allot {
namespace {

std::string GetMaintenanceKey(const std::string& agent) { return "maintenance " + agent; }

}  // namespace

std::string GetSettingKey(const v1::Event& event) {
  switch (event.event_case()) {
    case v1::Event::kSetQuota:
      return "quota " + event.set_quota().role();
    case v1::Event::kSetWeight:
      return "weight " + event.set_weight().role();
    case v1::Event::kSetLimit: {
      const v1::Tenant& tenant = event.set_limit().tenant();
      return absl::StrCat("limit ", event.set_limit().role(), " ", tenant.user(), " ",
                          tenant.group());
    }
    case v1::Event::kSetWhitelist:
      return "whitelist";
    case v1::Event::kSetMaintenance:
      return GetMaintenanceKey(event.set_maintenance().agent());
    default:
      return "";
  }
}

absl::StatusOr<Scenario> SettingsFile::Load() {
  ALLOT_ASSIGN_OR_RETURN(text, file_.Read());
  ALLOT_ASSIGN_OR_RETURN(scenario, ParseScenario(text, path(), ScenarioSyntax::kStored));
  if (scenario.options) return InvalidArgumentError(path(), ": a set line is not a setting");
  for (int i = 0; i < scenario.request->events_size(); ++i) {
    const v1::Event& event = scenario.request->events(i);
    const absl::StatusOr<std::string> line = FormatSetting(event);
    if (!line.ok()) {
      return InvalidArgumentError(path(), ":", scenario.lines[i], ": this is not a setting");
    }
    file_.SetLine(GetSettingKey(event), *line);
  }
  file_.MarkClean();
  return std::move(scenario);
}

void SettingsFile::Set(const v1::Event& event) {
  file_.SetLine(GetSettingKey(event), FormatSetting(event).value());
}

void SettingsFile::EraseAgent(const std::string& agent) {
  file_.SetLine(GetMaintenanceKey(agent), "");
}

}  // namespace allot
