// Scenario text (docs/scenarios.md) as options and events, and back.
#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <allot/events.h>
#include <allot/parcel.h>
#include <allot/protocol.pb.h>

#include <optional>
#include <string>
#include <vector>

namespace allot {

enum class ScenarioSyntax : uint8_t {
  kDefault,  // quotes around a value are removed, and zero-width characters are refused
  kStored,   // both are part of the name, as in the settings that a master saves
};

struct Scenario {
  std::optional<Options> options;  // if there is a `set` line
  // An event for each command. `allocate`, `advance`, `show` and `explain` are events too.
  Parcel<v1::Request> request;
  std::vector<size_t> lines;  // the line number of each event
};

// Both fail at the first bad line, with a message that starts "NAME:LINE: ": kInvalidArgument if it
// is malformed, and another code if no allocator would accept it. `accept`, `decline` and
// `fill` count as malformed, as only a replay knows the offers that they refer to.
absl::StatusOr<Scenario> ParseScenario(absl::string_view text, absl::string_view name,
                                       ScenarioSyntax syntax = ScenarioSyntax::kDefault);
// The path "-" is standard input. Also fails if the file cannot be read.
absl::StatusOr<Scenario> ReadScenario(const std::string& path);

// The line, without its newline, that parses back (as kStored) to a SetQuota, SetWeight,
// SetLimit, SetWhitelist or SetMaintenance. kInvalidArgument for any other event, and for one that
// text cannot represent, such as a hostname with a comma.
absl::StatusOr<std::string> FormatSetting(const v1::Event& event);

}  // namespace allot
