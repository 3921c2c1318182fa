#include "actors/facade/request_translator.h"

#include <algorithm>

#include "actors/facade/agent_events.h"
#include "actors/facade/framework_events.h"
#include "actors/facade/offer_events.h"
#include "actors/facade/permissions.h"
#include "actors/facade/rejoin.h"
#include "actors/facade/task_events.h"
#include "base/status.h"
#include "messages/unknown_fields.h"

namespace allot::facade {
namespace {

absl::Status CallAdmissionHook(const FacadeContext& context, const v1::Event& event,
                               const EventSource& source) {
  EventSender sender = {.is_operator = source.IsOperator()};
  if (const Peer* peer = FindOrNull(context.registry.peers, source.request->sender)) {
    if (peer->state == Peer::State::kAgent) {
      sender.agent = peer->id;
    } else if (const auto* framework = FindOrNull(context.registry.frameworks, peer->id)) {
      sender = {.framework = framework->id, .user = framework->user, .group = framework->group};
    }
  }
  const absl::Status status = context.options.admit_event(sender, event);
  return status.ok() ? status : absl::PermissionDeniedError(status.message());
}

absl::Status TranslateEvent(FacadeContext& context, const EventSource& source) {
  ALLOT_RETURN_IF_ERROR(CheckKnownFields(*source.GetSentEvent()));
  ALLOT_ASSIGN_OR_RETURN(event, AuthorizeEvent(context, *source.request, *source.GetSentEvent()));
  if (context.options.admit_event)
    ALLOT_RETURN_IF_ERROR(CallAdmissionHook(context, *event, source));
  if (EventTranslator* translate = GetEventDescriptor(*event).translate) {
    return translate(context, *event, source);
  }
  context.next_batch.Add(*event, source);
  return absl::OkStatus();
}

}  // namespace

bool MustWaitForNextBatch(const FacadeContext& context, PeerId sender, const v1::Event* event) {
  const Batch& batch = context.next_batch;
  if (const Peer* peer = FindOrNull(context.registry.peers, sender)) {
    return peer->state == Peer::State::kJoining ||
           (peer->state == Peer::State::kScheduler && batch.IsFrameworkInFlight(peer->id)) ||
           (peer->state == Peer::State::kAgent && batch.IsAgentInFlight(peer->id));
  }
  if (event == nullptr) return false;
  return (event->has_subscribe() &&
          batch.IsFrameworkInFlight(event->subscribe().framework().id())) ||
         (event->has_register_agent() &&
          batch.IsAgentInFlight(event->register_agent().agent().agent()));
}

bool TranslateRequest(FacadeContext& context, PendingRequest& request) {
  context.next_batch.KeepAlive(request.message);
  request.ask_admission.reset();
  if (const absl::Status status = CheckKnownRequestFields(*request.message); !status.ok()) {
    request.RefuseRemainingEvents(status);
  }
  for (; request.next_event < request.message->events_size(); ++request.next_event) {
    const EventSource source = {&request, request.next_event};
    if (MustWaitForNextBatch(context, request.sender, source.GetSentEvent())) return false;
    const absl::Status status = TranslateEvent(context, source);
    if (!status.ok()) AddRefusal(request.next_event, status, request.reply.edit());
  }
  return true;
}

void TranslateTimeouts(FacadeContext& context) {
  DeclineExpiredOffers(context);
  KillExpiredVictims(context);
  RemoveExpiredFrameworks(context);
  RemoveExpiredAgents(context);
  UpdateRejoinState(context);
}

Time GetNextTimeout(const FacadeContext& context) {
  const auto& offers = context.registry.offers;
  return std::min({offers.empty() ? kNever : offers.begin()->second.expiry_time,
                   context.grace_timers.next_deadline(), context.failover_timers.next_deadline(),
                   context.reregister_timers.next_deadline(), context.rejoin.deadline});
}

}  // namespace allot::facade
