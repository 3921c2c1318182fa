// The public calls, as an embedder makes them. tests/serve/ has the rest, through the command.
#include <allot/client.h>
#include <allot/grpc_server.h>
#include <allot/http_server.h>
#include <allot/master.h>
#include <httplib.h>

#include <caf/scoped_actor.hpp>
#include <caf/send.hpp>
#include <csignal>
#include <filesystem>
#include <future>

#include "server/http/routes.h"
#include "tests/support/actor_test.h"

namespace allot {
namespace {

class Embedding : public testing::Test {
 protected:
  ~Embedding() override {
    caf::anon_send_exit(master_.facade, caf::exit_reason::user_shutdown);
    std::filesystem::remove_all(directory_);
  }

  void TerminateMaster() {
    caf::anon_send_exit(master_.facade, caf::exit_reason::user_shutdown);
    caf::scoped_actor(system_)->wait_for(master_.facade);
  }

  absl::StatusOr<v1::Reply> Apply(const std::string& text) {
    return Administer(address_, *test::TextRequest(text), std::chrono::minutes(1));
  }

  std::string directory_ = testing::TempDir() + "allot ?#%20 " + std::to_string(getpid());
  MasterAddress address_{directory_ + "/socket"};
  SystemConfig config_;
  caf::actor_system system_{config_};
  Master master_ = SpawnMaster(system_).value();
};

TEST_F(Embedding, ARemoteSchedulerGetsAnOffer) {
  const auto server = StartGrpcServer(master_, {.socket = address_.socket, .state_folder = ""});
  ASSERT_TRUE(server.ok()) << server.status();
  ASSERT_TRUE(Apply("events { add_agent { agent: 'a' "
                    "resources { name: 'cpus' scalar { value: 1 } } } }")
                  .ok());
  const caf::scoped_actor scheduler(system_);
  scheduler->send(SpawnClient(system_, address_).value(),
                  test::TextRequest("events { subscribe { framework { id: 'f' "
                                    "roles { role: 'r' } } } }"));
  std::string offered;
  while (offered.empty()) {
    scheduler->receive(
        [&](const Parcel<v1::Updates>& updates) {
          for (const v1::Offer& offer : updates->offers()) offered = offer.agent();
        },
        [&](const Parcel<v1::Reply>& reply) { EXPECT_TRUE(reply->refusals().empty()); },
        caf::after(std::chrono::minutes(1)) >> [&] { offered = "nothing"; });
  }
  EXPECT_EQ(offered, "a");
}

TEST_F(Embedding, CallsFailAfterMasterTerminates) {
  const auto server = StartGrpcServer(master_, {address_.socket, {}, directory_});
  ASSERT_TRUE(server.ok()) << server.status();
  TerminateMaster();
  EXPECT_TRUE(absl::IsUnavailable(Apply("events { describe {} }").status()));
}

TEST_F(Embedding, HttpPreservesSignalHandlers) {
  const auto before = std::signal(SIGPIPE, SIG_DFL);
  const auto server = StartHttpServer(master_, {"127.0.0.1", 0});
  ASSERT_TRUE(server.ok()) << server.status();
  EXPECT_NE((*server)->port(), 0);
  EXPECT_EQ(std::signal(SIGPIPE, before), SIG_DFL);
}

TEST_F(Embedding, OtherUsersAndHostsReadOnlyMetricsAndHealth) {
  for (const auto& [path, route] : MakeRoutes(MasterClient(master_))) {
    const bool expected = path == "/metrics" || path == "/healthz";
    EXPECT_EQ(AuthorizeHttpClient({false, "master.example.org", true}, route).ok(), expected)
        << path;
    EXPECT_EQ(AuthorizeHttpClient({true, "localhost", false}, route).ok(), expected) << path;
    EXPECT_TRUE(AuthorizeHttpClient({true, "localhost", true}, route).ok()) << path;
  }
}

TEST_F(Embedding, HealthCheckFailsAfterMasterTerminates) {
  const auto server = StartHttpServer(master_, {"127.0.0.1", 0}).value();
  httplib::Client client("127.0.0.1", server->port());
  EXPECT_EQ(client.Get("/healthz").value().status, 200);
  TerminateMaster();
  EXPECT_EQ(client.Get("/healthz").value().status, 503);
}

TEST_F(Embedding, PeersAreNotifiedOfMasterTermination) {
  struct Sink : PeerSink {
    void Deliver(const Parcel<v1::Updates>& /*updates*/) override {}
    void Deliver(const Parcel<v1::Reply>& /*reply*/) override {}
    void OnMasterTerminated() override { notified.set_value(); }
    std::promise<void> notified;
  };
  const MasterClient client(master_);
  const auto early_sink = std::make_shared<Sink>();
  const auto late_sink = std::make_shared<Sink>();
  const auto early_peer = client.SpawnPeer(early_sink);
  TerminateMaster();
  const auto late_peer = client.SpawnPeer(late_sink);
  for (const auto& sink : {early_sink, late_sink}) {
    EXPECT_EQ(sink->notified.get_future().wait_for(std::chrono::minutes(1)),
              std::future_status::ready);
  }
}

}  // namespace
}  // namespace allot
