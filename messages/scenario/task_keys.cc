#include "messages/scenario/task_keys.h"

#include <allot/limits.h>

#include <algorithm>

#include "messages/scenario/placement_keys.h"

namespace allot {
namespace {

bool HasUnconsumedKey(Tokenizer& tokens) {
  return !std::ranges::all_of(tokens.pairs(), &Tokenizer::Pair::is_consumed);
}

std::optional<bool> FindSwitch(Tokenizer& tokens, absl::string_view key) {
  const auto text = tokens.Find(key);
  return text ? std::optional(tokens.Choose(*text, {"off", "on"}) == 1) : std::nullopt;
}

template <class Message>
void ReadCommonKeys(Tokenizer& tokens, Message& message) {
  if (const auto text = tokens.Find("role")) message.set_role(std::string(*text));
  if (const auto text = tokens.Find("gang")) message.set_gang(std::string(*text));
  if (const auto text = tokens.Find("priority")) {
    message.set_priority(tokens.ParseSigned("priority", *text));
  }
  if (const auto text = tokens.Find("min_members")) {
    message.set_min_members(tokens.ParseUnsigned<uint32_t>("min_members", *text));
  }
  if (const auto text = tokens.Find("time_limit")) {
    message.set_time_limit_seconds(tokens.ParseSeconds(*text));
  }
  if (const auto text = tokens.Find("waited"))
    message.set_waited_seconds(tokens.ParseSeconds(*text));
  // An ask without placement keys gets no PlacementRules message.
  if (HasUnconsumedKey(tokens)) ReadPlacementKeys(tokens, *message.mutable_rules());
}

}  // namespace

void ReadAskKeys(Tokenizer& tokens, v1::Ask& ask) {
  if (tokens.pairs().empty()) return;
  if (const auto text = tokens.Find("count")) {
    ask.set_count(tokens.ParseUnsigned("count", *text, limits::kMaxAskCount));
  }
  if (const auto is_on = FindSwitch(tokens, "preemptible")) ask.set_preemptible(*is_on);
  if (const auto is_on = FindSwitch(tokens, "may_preempt")) ask.set_may_preempt(*is_on);
  ReadCommonKeys(tokens, ask);
}

void ReadRestoreKeys(Tokenizer& tokens, v1::Task& task) {
  task.set_loan(tokens.ConsumeFlag("loan"));
  task.set_terminating(tokens.ConsumeFlag("terminating"));
  if (!HasUnconsumedKey(tokens)) return;
  if (const auto is_on = FindSwitch(tokens, "preemptible")) {
    task.set_preemptible(*is_on);
    task.set_non_preemptible(!*is_on);
  }
  if (const auto text = tokens.Find("elapsed"))
    task.set_elapsed_seconds(tokens.ParseSeconds(*text));
  if (const auto text = tokens.Find("devices"))
    ParseDevices(tokens, *text, *task.mutable_devices());
  ReadCommonKeys(tokens, task);
}

}  // namespace allot
