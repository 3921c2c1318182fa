#include "actors/facade/result_processor.h"

#include <utility>

#include "actors/facade/agent_events.h"
#include "actors/facade/offer_events.h"
#include "actors/facade/registration.h"
#include "actors/facade/task_events.h"

namespace allot::facade {
namespace {

// Returns the item at `next` and advances it if that item is for the event at `index`; else null.
template <class Iterator>
auto TakeItemForEvent(uint32_t index, Iterator& next, Iterator end) {
  return next != end && next->event() == index ? &*next++ : nullptr;
}

void CallHandlers(ResultHandler* EventDescriptor::* slot, FacadeContext& context,
                  const v1::Event& event, const EventSource& source) {
  if (ResultHandler* handler = GetEventDescriptor(event).*slot) handler(context, event, source);
  const v1::Event* sent = source.GetSentEvent();
  if (sent == nullptr || sent->event_case() == event.event_case()) return;
  if (ResultHandler* handler = GetEventDescriptor(*sent).*slot) handler(context, event, source);
}

void ProcessAnswer(FacadeContext& context, const v1::Answer& answer, const EventSource& source) {
  if (source.request == nullptr) return OnAgentTotals(context, answer.agents());
  v1::Answer& copy = *source.request->reply.edit().add_answers();
  copy = answer;
  copy.set_event(source.index);
}

}  // namespace

void ProcessUpdates(FacadeContext& context, const Parcel<v1::Updates>& updates,
                    const v1::Event& cause, const EventSource& source) {
  ProcessOfferUpdates(context, updates);
  ProcessTaskUpdates(context, *updates, cause, source);
}

void ProcessResults(FacadeContext& context, const Batch& batch,
                    std::span<const Parcel<v1::Updates>> updates, const v1::Reply& reply) {
  const std::vector<EventSource>& sources = batch.sources();
  auto next_updates = updates.begin();
  auto next_refusal = reply.refusals().begin();
  auto next_answer = reply.answers().begin();
  for (uint32_t i = 0; i < sources.size(); ++i) {
    const v1::Event& event = batch.message()->events(static_cast<int>(i));
    const EventSource& source = sources[i];
    while (next_updates != updates.end() && (*next_updates)->cause().event() == i) {
      ProcessUpdates(context, *next_updates++, event, source);
    }
    if (const v1::Refusal* refusal = TakeItemForEvent(i, next_refusal, reply.refusals().end())) {
      CallHandlers(&EventDescriptor::on_refused, context, event, source);
      const bool is_last_part = i + 1 == sources.size() ||
                                sources[i + 1].request != source.request ||
                                sources[i + 1].index != source.index;
      if (source.request != nullptr && is_last_part &&
          source.request->last_applied_event != source.index) {
        AddRefusal(source.index, ToStatus(*refusal), source.request->reply.edit());
      }
      continue;
    }
    CallHandlers(&EventDescriptor::on_applied, context, event, source);
    if (const v1::Answer* answer = TakeItemForEvent(i, next_answer, reply.answers().end())) {
      ProcessAnswer(context, *answer, source);
    }
    if (source.request != nullptr) source.request->last_applied_event = source.index;
  }
  for (const EventSource& source : std::exchange(context.reregistrations, {})) {
    ReconcileAgent(context, source);
  }
}

}  // namespace allot::facade
