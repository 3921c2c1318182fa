#include "tests/support/actor_test.h"

#include <google/protobuf/text_format.h>

#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>

namespace allot::test {

void Probe::Send(const caf::actor& receiver, Parcel<v1::Request> request) const {
  caf::send_as(actor, receiver, std::move(request));
}

Parcel<v1::Request> TextRequest(const std::string& text) {
  Parcel<v1::Request> request;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &request.edit())) << text;
  return request;
}

Probe ActorTest::SpawnProbe() {
  auto inbox = std::make_shared<Inbox>();
  caf::actor actor = system().spawn([inbox](caf::event_based_actor* self) -> caf::behavior {
    InstallHandlers(*self);
    return {
        [inbox](const Parcel<v1::Request>& request) { inbox->requests.push_back(request); },
        [inbox](const Parcel<v1::Reply>& reply) { inbox->replies.push_back(reply); },
        [inbox](const Parcel<v1::Updates>& updates) { inbox->updates.push_back(updates); },
        [inbox](const Parcel<v1::Snapshot>& snapshot) { inbox->snapshots.push_back(snapshot); },
    };
  });
  return {RegisterForCleanup(std::move(actor)), inbox};
}

Parcel<v1::Reply> ActorTest::SendAndAwaitReply(const Probe& sender, const caf::actor& receiver,
                                               Parcel<v1::Request> request) {
  auto& replies = sender.inbox->replies;
  const size_t before = replies.size();
  sender.Send(receiver, std::move(request));
  RunUntilIdle();
  if (replies.size() == before) {
    ADD_FAILURE() << "no reply";
    return {};
  }
  Parcel<v1::Reply> reply = replies.back();
  replies.pop_back();
  return reply;
}

}  // namespace allot::test
