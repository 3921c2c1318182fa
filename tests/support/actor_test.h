// The fixture for testing actors through their messages.
#pragma once

#include <gtest/gtest.h>

#include <caf/actor.hpp>
#include <memory>
#include <vector>

#include "tests/support/virtual_system.h"

namespace allot::test {

// What a probe actor has received, oldest first.
struct Inbox {
  std::vector<Parcel<v1::Request>> requests;  // which it never answers
  std::vector<Parcel<v1::Reply>> replies;
  std::vector<Parcel<v1::Updates>> updates;
  std::vector<Parcel<v1::Snapshot>> snapshots;
};

// An actor that replaces a peer, and records its messages.
struct Probe {
  caf::actor actor;
  std::shared_ptr<Inbox> inbox;

  // Only enqueues `request`: RunUntilIdle() delivers it.
  void Send(const caf::actor& receiver, Parcel<v1::Request> request) const;
};

// A request in protobuf's text format, such as `events { pause {} }`.
Parcel<v1::Request> TextRequest(const std::string& text);

class ActorTest : public testing::Test, public VirtualSystem {
 public:
  Probe SpawnProbe();
  // Sends `request`, runs until idle, and takes the reply out of the sender's inbox.
  Parcel<v1::Reply> SendAndAwaitReply(const Probe& sender, const caf::actor& receiver,
                                      Parcel<v1::Request> request);
};

}  // namespace allot::test
