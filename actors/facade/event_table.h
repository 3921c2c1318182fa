// The one description of each event: who may send it, and how the facade handles it.
#pragma once

#include "actors/facade/context.h"

namespace allot::facade {

using SenderMask = uint8_t;
inline constexpr SenderMask kUnregistered = 1;
inline constexpr SenderMask kScheduler = 2;
inline constexpr SenderMask kAgent = 4;
inline constexpr SenderMask kOperator = 8;

// Appends to the next batch whatever the allocator must apply for the event, or refuses it. It is
// called only while no batch is in flight, so it may rely on the registry.
using EventTranslator = absl::Status(FacadeContext&, const v1::Event&, const EventSource&);
// Called with an event of a batch, after the effects that it caused. If the event was translated
// from one of another type, that type's handler is called too.
using ResultHandler = void(FacadeContext&, const v1::Event&, const EventSource&);

// The defaults describe an operator's event that goes to the allocator unchanged. Null skips a
// step.
struct EventDescriptor {
  SenderMask senders = kOperator;
  // These return the field in which a scheduler, or an agent, may name only itself.
  std::string* (*get_framework_id)(v1::Event&) = nullptr;
  std::string* (*get_agent_id)(v1::Event&) = nullptr;
  // A further check of an event from a scheduler or an agent.
  absl::Status (*authorize)(FacadeContext&, const Peer&, const v1::Event&) = nullptr;
  EventTranslator* translate = nullptr;
  ResultHandler* on_applied = nullptr;
  ResultHandler* on_refused = nullptr;
};

const EventDescriptor& GetEventDescriptor(const v1::Event& event);

}  // namespace allot::facade
