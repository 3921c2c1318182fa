#include "server/client/client_actor.h"

#include <allot/limits.h>

#include <caf/send.hpp>
#include <deque>

#include "tests/support/actor_test.h"

namespace allot {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

struct Attempt {
  StreamCallbacks callbacks;
  std::vector<v1::Request> requests;
  bool closed = false;
};
using Attempts = std::deque<Attempt>;

class FakeStream final : public ClientStream {
 public:
  explicit FakeStream(Attempt& attempt) : attempt_(attempt) {}
  ~FakeStream() override { attempt_.callbacks = {}; }
  void Send(Parcel<v1::Request> request) override { attempt_.requests.push_back(*request); }
  void Close() override { attempt_.closed = true; }

 private:
  Attempt& attempt_;
};

class FakeChannel final : public Channel {
 public:
  explicit FakeChannel(std::shared_ptr<Attempts> attempts) : attempts_(std::move(attempts)) {}
  std::unique_ptr<ClientStream> Join(StreamCallbacks callbacks) override {
    return std::make_unique<FakeStream>(attempts_->emplace_back(Attempt{std::move(callbacks)}));
  }
  absl::StatusOr<v1::Reply> Administer(const v1::Request& /*request*/,
                                       milliseconds /*timeout*/) override {
    return absl::UnimplementedError("");
  }

 private:
  std::shared_ptr<Attempts> attempts_;
};

class ClientActor : public test::ActorTest {
 protected:
  ClientActor() {
    client_->attach_functor([ended = ended_] { *ended = true; });
    Send("id: 7 events { subscribe {} }");
  }

  Attempt& last() { return attempts_->back(); }
  void Send(const std::string& text) {
    peer_.Send(client_, test::TextRequest(text));
    RunUntilIdle();
  }
  void Lose(const absl::Status& status = absl::UnavailableError("gone")) {
    last().callbacks.closed(status);
    RunUntilIdle();
  }
  void Open() {
    last().callbacks.opened();
    RunUntilIdle();
  }
  void Answer(const v1::Request& request, const std::string& reason = "") {
    Parcel<v1::Reply> reply;
    reply.edit().set_request(request.id());
    reply.edit().add_refusals()->set_reason(reason);
    last().callbacks.reply(reply);
    RunUntilIdle();
  }
  milliseconds TimeToNextAttempt() {
    milliseconds waited(0);
    for (const size_t before = attempts_->size(); attempts_->size() == before; ++waited) {
      Advance(milliseconds(1));
    }
    return waited;
  }

  std::shared_ptr<Attempts> attempts_ = std::make_shared<Attempts>();
  std::shared_ptr<bool> ended_ = std::make_shared<bool>(false);
  caf::actor client_ =
      RegisterForCleanup(SpawnClientActor(system(), std::make_unique<FakeChannel>(attempts_)));
  test::Probe peer_ = SpawnProbe();
};

TEST_F(ClientActor, RepliesKeepTheSendersIdsThoughTheyRepeat) {
  Open();
  Send("id: 7 events { revive {} }");
  ASSERT_EQ(last().requests.size(), 2);
  EXPECT_TRUE(last().requests[0].events(0).has_subscribe());
  Answer(last().requests[1], "second");
  Answer(last().requests[0], "first");
  ASSERT_EQ(peer_.inbox->replies.size(), 2);
  EXPECT_EQ(peer_.inbox->replies[0]->refusals(0).reason(), "second");
  for (const auto& reply : peer_.inbox->replies) EXPECT_EQ(reply->request(), 7);
  EXPECT_TRUE(peer_.inbox->updates.empty());
}

TEST_F(ClientActor, ANewStreamStartsWithReconnectedAndNothingStale) {
  Lose();
  Send("events { revive {} }");
  TimeToNextAttempt();
  Send("events { revive {} }");
  Open();
  EXPECT_TRUE(last().requests.empty());
  ASSERT_EQ(peer_.inbox->updates.size(), 1);
  EXPECT_TRUE(peer_.inbox->updates[0]->reconnected());
}

TEST_F(ClientActor, BacksOffUpToALimitUntilAMasterAnswers) {
  milliseconds waited(0);
  for (int attempt = 0; attempt < 10; ++attempt) {
    Lose();
    waited = TimeToNextAttempt();
    EXPECT_LE(waited, std::min<milliseconds>(seconds(2), milliseconds(50 << attempt)));
  }
  EXPECT_GE(waited, seconds(1));
  Open();
  Send("events { subscribe {} }");
  Answer(last().requests[0]);
  Lose();
  EXPECT_LE(TimeToNextAttempt(), milliseconds(50));
}

TEST_F(ClientActor, GivesUpOnACertificateThatDoesNotAllowIt) {
  Lose(absl::PermissionDeniedError("no"));
  EXPECT_TRUE(*ended_);
}

TEST_F(ClientActor, EndsAfterItsPeerEvenIfTheMasterIsSilent) {
  caf::anon_send_exit(peer_.actor, caf::exit_reason::kill);
  RunUntilIdle();
  EXPECT_TRUE(last().closed);
  EXPECT_FALSE(*ended_);
  Advance(seconds(2));
  EXPECT_TRUE(*ended_);
}

TEST_F(ClientActor, RefusesARequestThatTheMasterWouldHangUpOn) {
  Parcel<v1::Request> request;
  request.edit().add_events()->mutable_kill()->mutable_task()->resize(limits::kMaxRequestBytes);
  EXPECT_EQ(SendAndAwaitReply(peer_, client_, request)->refusals(0).code(),
            v1::Refusal::PAST_LIMIT);
  EXPECT_EQ(last().requests.size(), 1);
}

}  // namespace
}  // namespace allot
