// settings.scn: the latest quota, weight, limit, whitelist and maintenance lines, as scenario text.
#pragma once

#include <allot/scenario.h>

#include "server/state/line_file.h"

namespace allot {

// Two settings have the same key if the later replaces the earlier. Empty for an event that is not
// stored in this file.
std::string GetSettingKey(const v1::Event& event);

// A line that undoes a setting is kept, because it must override the start-up scenario.
class SettingsFile {
 public:
  explicit SettingsFile(const std::string& directory)
      : file_(directory + "/settings.scn", "settings", 1) {}

  const std::string& path() const { return file_.path(); }
  // Call it first. Returns the stored events. Fails unless every line is a valid setting.
  absl::StatusOr<Scenario> Load();
  // `event` is one that FormatSetting() accepts.
  void Set(const v1::Event& event);
  void EraseAgent(const std::string& agent);
  absl::Status Flush() { return file_.Flush(); }

 private:
  LineFile file_;
};

}  // namespace allot
