#include "messages/scenario/option_keys.h"

#include <allot/translate.h>

#include "base/status.h"

namespace allot {
namespace {

using absl::string_view;

// `choices` are in the order of Enum's values.
template <class Enum>
void ReadChoice(Tokenizer& tokens, string_view key, std::initializer_list<string_view> choices,
                Enum& option) {
  if (const auto word = tokens.Find(key)) option = static_cast<Enum>(tokens.Choose(*word, choices));
}

void ReadSorter(Tokenizer& tokens, string_view key, Sorter& sorter) {
  ReadChoice(tokens, key, {"hdrf", "drf", "random"}, sorter);
}

Duration ReadDuration(Tokenizer& tokens, string_view text) {
  return tokens.Unwrap(ToDuration(tokens.ParseSeconds(text)));
}

void ReadOptionalDuration(Tokenizer& tokens, string_view key, std::optional<Duration>& wait) {
  const auto text = tokens.Find(key);
  if (text) wait = text == "off" ? std::nullopt : std::optional(ReadDuration(tokens, *text));
}

}  // namespace

void ReadOptionKeys(Tokenizer& tokens, Options& options) {
  if (tokens.pairs().empty()) tokens.Fail(InvalidArgumentError("KEY=VALUE is missing"));
  if (const auto text = tokens.Find("interval")) options.interval = ReadDuration(tokens, *text);
  if (const auto text = tokens.Find("min_allocatable")) {
    options.min_allocatable.clear();
    for (const string_view option : SplitList(*text, '|')) {
      options.min_allocatable.push_back(tokens.Unwrap(ParseQuantities(option)));
    }
  }
  if (const auto text = tokens.Find("exclude")) options.exclude = SplitList(*text, ',');
  ReadChoice(tokens, "gpu_filter", {"off", "on"}, options.gpu_filter);
  if (const auto text = tokens.Find("region")) options.region = std::string(*text);
  ReadSorter(tokens, "sorter", options.role_sorter);
  ReadSorter(tokens, "sorter", options.framework_sorter);
  ReadSorter(tokens, "role_sorter", options.role_sorter);
  ReadSorter(tokens, "framework_sorter", options.framework_sorter);
  if (const auto text = tokens.Find("seed")) {
    options.seed = tokens.ParseUnsigned<uint64_t>("seed", *text);
  }
  ReadChoice(tokens, "agent_order", {"shuffle", "id"}, options.agent_order);
  ReadChoice(tokens, "placement", {"pack", "spread", "first_fit"}, options.placement);
  ReadOptionalDuration(tokens, "preempt_after", options.preempt_after);
  if (tokens.Find("hold_after") == "auto") {
    options.hold_after = kAutoHoldAfter;
  } else {
    ReadOptionalDuration(tokens, "hold_after", options.hold_after);
  }
  ReadOptionalDuration(tokens, "usage_half_life", options.usage_half_life);
  if (const auto text = tokens.Find("min_runtime"))
    options.min_runtime = ReadDuration(tokens, *text);
  if (const auto text = tokens.Find("preemption")) {
    options.preemption.clear();
    for (const string_view policy : SplitList(*text == "off" ? "" : *text, ',')) {
      options.preemption.push_back(static_cast<PreemptionPolicy>(
          tokens.Choose(policy, {"guarantee", "priority", "fair_share"})));
    }
  }
  if (const auto text = tokens.Find("devices")) options.devices = SplitList(*text, ',');
  if (const auto text = tokens.Find("topology")) options.topology = SplitList(*text, ',');
}

}  // namespace allot
