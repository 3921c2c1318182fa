#pragma once

#include <allot/allocator_actor.h>
#include <allot/scenario.h>

#include "tests/support/actor_test.h"

namespace allot::test {

// An allocator actor, with one probe as its subscriber and another as its metrics actor.
class AllocatorActorTest : public ActorTest {
 public:
  void Start(const AllocatorActorOptions& options = {}) {
    allocator =
        RegisterForCleanup(SpawnAllocator(system(), options, master.actor, metrics.actor).value());
    RunUntilIdle();
  }

  static Parcel<v1::Request> ParseRequest(const std::string& text) {
    return ParseScenario(text, "test").value().request;
  }
  // The fields of one event, in protobuf's text format.
  static Parcel<v1::Request> ParseEvent(const std::string& text) {
    return TextRequest("events { " + text + " }");
  }

  Parcel<v1::Reply> CallAllocator(Parcel<v1::Request> request) {
    return SendAndAwaitReply(master, allocator, std::move(request));
  }
  void Apply(Parcel<v1::Request> request) {
    for (const Parcel<v1::Reply> reply = CallAllocator(std::move(request));
         const v1::Refusal& refusal : reply->refusals()) {
      ADD_FAILURE() << refusal.ShortDebugString();
    }
  }

  Probe master = SpawnProbe();
  Probe metrics = SpawnProbe();
  caf::actor allocator;
};

}  // namespace allot::test
