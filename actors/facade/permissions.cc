#include "actors/facade/permissions.h"

#include <allot/catalog.h>

#include <algorithm>

#include "actors/facade/event_table.h"
#include "base/status.h"

namespace allot::facade {
namespace {

template <class... Parts>
absl::Status ForbiddenError(const Parts&... parts) {
  return MakeError(absl::StatusCode::kPermissionDenied, parts...);
}

absl::Status EventNotAllowedError(absl::string_view sender, const v1::Event& event) {
  return ForbiddenError(sender, " may not send ",
                        v1::Event::descriptor()->FindFieldByNumber(event.event_case())->name());
}

absl::StatusOr<const v1::Event*> AuthorizeOwnEvent(FacadeContext& context, const Peer& peer,
                                                   const v1::Event& event) {
  const EventDescriptor& descriptor = GetEventDescriptor(event);
  const bool is_scheduler = peer.state == Peer::State::kScheduler;
  const absl::string_view sender = is_scheduler ? "a scheduler" : "an agent";
  if ((descriptor.senders & (is_scheduler ? kScheduler : kAgent)) == 0) {
    return EventNotAllowedError(sender, event);
  }
  if (descriptor.authorize != nullptr) {
    ALLOT_RETURN_IF_ERROR(descriptor.authorize(context, peer, event));
  }
  const auto get_id = is_scheduler ? descriptor.get_framework_id : descriptor.get_agent_id;
  if (get_id == nullptr) return &event;
  v1::Event& copy = context.next_batch.CreateEvent();
  copy = event;
  std::string& id = *get_id(copy);
  if (id.empty() || (id == "*" && event.has_finish())) id = peer.id;
  if (id == peer.id) return &copy;
  return ForbiddenError(sender, " that joined as ", Quoted(peer.id), " cannot act for ",
                        Quoted(id));
}

// An agent may name only a task that runs on it. A `serial` of 0 matches any.
template <class Message>
absl::Status CheckTaskIsOnAgent(FacadeContext& context, const Peer& agent, const Message& message,
                                uint64_t serial = 0) {
  const TaskRecord* task = context.registry.FindTask(message.framework(), message.task());
  // The id of a finishing task may name a new task by the time this event is applied.
  if (task != nullptr && task->agent->id == agent.id && !task->is_finishing &&
      (serial == 0 || serial == task->serial)) {
    return absl::OkStatus();
  }
  return NotFoundError("task ", Quoted(message.task()), " of framework ",
                       Quoted(message.framework()), " is not on agent ", Quoted(agent.id));
}

}  // namespace

absl::StatusOr<const v1::Event*> AuthorizeEvent(FacadeContext& context,
                                                const PendingRequest& request,
                                                const v1::Event& event) {
  if (event.event_case() == v1::Event::EVENT_NOT_SET) {
    return InvalidArgumentError("the event is empty, or of a type that this master does not have");
  }
  const Peer* peer = FindOrNull(context.registry.peers, request.sender);
  const SenderMask senders = GetEventDescriptor(event).senders;
  if (request.message->as_operator()) {
    if (peer != nullptr) return ForbiddenError("a scheduler or an agent cannot act as an operator");
    if ((senders & kOperator) == 0) return EventNotAllowedError("an operator", event);
    return &event;
  }
  if (peer == nullptr) {
    if (senders == kUnregistered && request.sender != kInvalidPeerId) return &event;
    return ForbiddenError(
        "the sender has not joined: send subscribe or register_agent from an actor, or set "
        "as_operator");
  }
  if (peer->state == Peer::State::kRevoked) {
    return ForbiddenError("the sender's session as ", Quoted(peer->id), " was revoked");
  }
  if (senders == kUnregistered) {
    return AlreadyExistsError("the sender has joined as ", Quoted(peer->id));
  }
  if (peer->state == Peer::State::kObserver) return EventNotAllowedError("an observer", event);
  return AuthorizeOwnEvent(context, *peer, event);
}

absl::Status AuthorizeOffers(FacadeContext& context, const Peer& peer, const v1::Event& event) {
  for (const OfferId id : event.has_accept() ? event.accept().offers() : event.decline().offers()) {
    const OfferRecord* offer = FindOrNull(context.registry.offers, id);
    if (offer != nullptr && offer->framework->id != peer.id) {
      return ForbiddenError("offer ", id, " belongs to another framework");
    }
  }
  return absl::OkStatus();
}

absl::Status AuthorizeAsk(FacadeContext& /*context*/, const Peer& /*peer*/,
                          const v1::Event& event) {
  const auto selects_all_frameworks = [](const auto& rules) {
    return std::ranges::any_of(rules,
                               [](const auto& rule) { return rule.selector().all_frameworks(); });
  };
  const v1::PlacementRules& rules = event.ask().rules();
  if (selects_all_frameworks(rules.affinity()) || selects_all_frameworks(rules.anti_affinity()) ||
      selects_all_frameworks(rules.spread())) {
    return ForbiddenError("only an operator may set all_frameworks in a task selector");
  }
  return absl::OkStatus();
}

absl::Status AuthorizeResize(FacadeContext& context, const Peer& peer, const v1::Event& event) {
  if (peer.state == Peer::State::kAgent) return CheckTaskIsOnAgent(context, peer, event.resize());
  if (!event.resize().force()) return absl::OkStatus();
  return ForbiddenError("only an agent or an operator may force a resize");
}

absl::Status AuthorizeRequeue(FacadeContext& context, const Peer& peer, const v1::Event& event) {
  if (peer.state != Peer::State::kAgent) return absl::OkStatus();
  return CheckTaskIsOnAgent(context, peer, event.requeue());
}

absl::Status AuthorizeTaskEnded(FacadeContext& context, const Peer& peer, const v1::Event& event) {
  return CheckTaskIsOnAgent(context, peer, event.task_ended(), event.task_ended().serial());
}

}  // namespace allot::facade
