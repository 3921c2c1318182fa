#include "actors/facade/ask_records.h"

#include "actors/facade/observer_events.h"
#include "base/status.h"

namespace allot::facade {
namespace {

// An ask up to this size, without a payload, is charged for its id alone, and needs no AskRecord.
constexpr int64_t kSmallAskBytes = 256;

int64_t GetChargedBytes(const v1::Ask& ask) {
  const int64_t bytes = static_cast<int64_t>(ask.ByteSizeLong()) - std::ssize(ask.task());
  return bytes <= kSmallAskBytes && ask.payload().empty() ? 0 : bytes;
}

// The usage of all the asks that `ask` expands to, computed without expanding it.
MasterUsage ComputeAskUsage(const v1::Ask& ask) {
  const int64_t count = ask.has_count() ? ask.count() : 1;
  int64_t bytes = count * (std::ssize(ask.task()) + GetChargedBytes(ask));
  if (ask.has_count()) {
    bytes +=
        count;  // each suffix has a hyphen, and one digit for each power of ten that it reaches
    for (int64_t power = 1; power <= count; power *= 10) bytes += count - power + 1;
  }
  return {.asks = count, .tasks = count, .bytes = bytes};
}

MasterUsage ComputeAskUsage(const std::string& id, const AskRecord& details) {
  return {.asks = 1, .tasks = 1, .bytes = std::ssize(id) + details.charged_bytes};
}

// Reserves the usage of all the remaining asks of the source's request.
absl::Status ReserveAsks(FacadeContext& context, const v1::Ask& first, const EventSource& source) {
  MasterUsage usage;
  const auto& events = source.request->message->events();
  for (int i = source.index; i < events.size(); ++i) {
    // The allocator refuses a larger count without expanding it.
    if (events[i].has_ask() && events[i].ask().count() <= limits::kMaxAskCount) {
      AddUsage(ComputeAskUsage(events[i].ask()), usage);
    }
  }
  return context.limiter.Reserve(
      source.IsOperator() ? nullptr : &context.registry.frameworks.at(first.framework()).user,
      usage);
}

}  // namespace

absl::Status TranslateAsk(FacadeContext& context, const v1::Event& event,
                          const EventSource& source) {
  std::optional<absl::Status>& admission = source.request->ask_admission;
  if (!admission) admission = ReserveAsks(context, event.ask(), source);
  if (admission->ok()) context.next_batch.Add(event, source);
  return *admission;
}

void OnAskAdded(FacadeContext& context, const v1::Event& event, const EventSource& /*source*/) {
  const v1::Ask& ask = event.ask();
  FrameworkRecord& framework = context.registry.frameworks.at(ask.framework());
  context.limiter.UpdateUsage(*framework.user_usage, ComputeAskUsage(ask));
  PublishAskSubmitted(context, framework, ask);
  const int64_t charged_bytes = GetChargedBytes(ask);
  if (charged_bytes == 0) return;
  const AskRecord details = {std::make_shared<const std::string>(ask.payload()), charged_bytes};
  if (!ask.has_count()) framework.asks[ask.task()] = details;
  for (uint32_t number = 1; number <= ask.count(); ++number) {
    framework.asks[absl::StrCat(ask.task(), "-", number)] = details;
  }
}

void AddAsk(FacadeContext& context, FrameworkRecord& framework, const std::string& id,
            AskRecord details) {
  context.limiter.UpdateUsage(*framework.user_usage, ComputeAskUsage(id, details));
  if (details.charged_bytes > 0) framework.asks[id] = std::move(details);
}

AskRecord RemoveAsk(FacadeContext& context, FrameworkRecord& framework, const std::string& id) {
  AskRecord details;
  if (auto entry = framework.asks.extract(id)) details = std::move(entry.mapped());
  context.limiter.UpdateUsage(*framework.user_usage, ComputeAskUsage(id, details), -1);
  return details;
}

}  // namespace allot::facade
