// The facade passes on the allocator's description of a task, whichever fields it has.
#include <absl/strings/str_cat.h>
#include <google/protobuf/text_format.h>

#include "actors/facade/facade.h"
#include "tests/master/master_test.h"

namespace allot::test {
namespace {

using namespace std::chrono_literals;

constexpr const char* kDetailedTask =
    R"(framework: "f" task: "t" agent: "n" role: "r" min_members: 2 time_limit_seconds: 100 )"
    R"(rules { labels { name: "app" value: "web" } } devices { name: "gpus" indexes: 3 })";

// The facade's state machine, with the test in the allocator's place.
class TaskRecordTest : public testing::Test {
 public:
  static constexpr facade::PeerId kAgent = 1;
  static constexpr facade::PeerId kScheduler = 2;
  static constexpr facade::PeerId kOperator = 3;

  TaskRecordTest() {
    Send(kAgent, "events { register_agent { agent { agent: 'n' } } }");
    Send(kScheduler, "events { subscribe { framework { id: 'f' } } }");
    Send(kScheduler, "events { ask { task: 't' payload: 'command' } }");
    Publish(absl::StrCat("placements { ", kDetailedTask, " }"));
  }

  // Applies each batch. The first event of the first batch causes `effects`, if there are any.
  void Send(facade::PeerId sender, const std::string& request, const std::string& effects = "") {
    received.clear();
    facade.OnRequest(sender, 0, TextRequest(request));
    Collect();
    if (!effects.empty()) facade.OnAllocatorUpdates(ParseUpdates("cause {} " + effects));
    for (bool has_batch = true; has_batch; has_batch = Collect()) facade.OnAllocatorReply({});
  }
  void Publish(const std::string& effects) {
    received.clear();
    facade.OnAllocatorUpdates(ParseUpdates(effects));
    Collect();
  }
  void AdvanceTo(Time time) {
    received.clear();
    facade.AdvanceTo(time);
    Collect();
  }

  facade::Facade facade{{.start_unix_time = 1000s}};
  std::map<facade::PeerId, v1::Updates> received;
  Parcel<v1::Request> last_batch;

 private:
  static Parcel<v1::Updates> ParseUpdates(const std::string& text) {
    Parcel<v1::Updates> updates;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &updates.edit())) << text;
    return updates;
  }
  // Returns whether there is a new batch.
  bool Collect() {
    const facade::OutboundMessages messages = facade.TakeOutboundMessages();
    for (const auto& message : messages.peer_messages)
      received[message.peer].MergeFrom(*message.updates);
    if (messages.batch) last_batch = *messages.batch;
    return messages.batch.has_value();
  }
};

TEST_F(TaskRecordTest, RestoresEveryFieldAndElapsedTimeFromLaunch) {
  v1::Launch launch = received[kAgent].launches().at(0);
  EXPECT_EQ(launch.task().ShortDebugString(),
            absl::StrCat(kDetailedTask, R"( payload: "command")"));
  EXPECT_EQ(launch.start_time(), 1000);
  AdvanceTo(40s);
  launch.mutable_task()->set_agent("m");
  launch.mutable_task()->set_task("u");
  Send(4, "events { register_agent { agent { agent: 'm' } tasks { " + launch.ShortDebugString() +
              " } } }");
  launch.mutable_task()->set_elapsed_seconds(40);
  EXPECT_EQ(last_batch->events().rbegin()->restore().DebugString(), launch.task().DebugString());
}

TEST_F(TaskRecordTest, ResizeKeepsOtherFields) {
  AdvanceTo(7s);
  Publish("resizes { framework: 'f' task: 't' resources { name: 'cpus' } devices { indexes: 2 } }");
  const v1::Task& task = received[kAgent].resizes().at(0);
  EXPECT_EQ(task.resources().at(0).name(), "cpus");
  EXPECT_EQ(task.devices().at(0).indexes().at(0), 2);
  EXPECT_EQ(task.min_members(), 2);
  EXPECT_EQ(task.elapsed_seconds(), 7);
}

TEST_F(TaskRecordTest, TimeLimitEvictionIsFollowedByKillAndTimedOut) {
  Publish("evictions { framework: 'f' task: 't' agent: 'n' reason: TIME_LIMIT }");
  for (const facade::PeerId peer : {kAgent, kScheduler}) {
    EXPECT_EQ(received[peer].evictions().at(0).reason(), v1::Eviction::TIME_LIMIT);
  }
  EXPECT_EQ(facade.GetNextDeadline(), 30s);
  AdvanceTo(30s);
  EXPECT_EQ(received[kAgent].kills().at(0).task(), "t");
  Send(kAgent, "events { task_ended { framework: 'f' task: 't' exit_status { signal: 9 } } }",
       "ended { framework: 'f' task: 't' agent: 'n' }");
  const v1::Ended& ended = received[kScheduler].ended().at(0);
  EXPECT_EQ(ended.reason(), v1::Ended::TIMED_OUT);
  EXPECT_EQ(ended.exit_status().signal(), 9);
  EXPECT_EQ(ended.end_time() - ended.start_time(), 30);
}

TEST_F(TaskRecordTest, RefusedEvictionCancelsKill) {
  Publish("evictions { framework: 'f' task: 't' agent: 'n' }");
  Send(kOperator, "as_operator: true events { refuse_eviction { framework: 'f' task: 't' } }");
  EXPECT_EQ(facade.GetNextDeadline(), kNever);
}

TEST_F(TaskRecordTest, RequeuedTaskKeepsPayload) {
  Send(kAgent, "events { requeue { framework: 'f' task: 't' } }");
  EXPECT_EQ(received[kScheduler].ended().at(0).reason(), v1::Ended::REQUEUED);
  Publish(absl::StrCat("placements { ", kDetailedTask, " }"));
  EXPECT_EQ(received[kAgent].launches().at(0).task().payload(), "command");
}

TEST_F(TaskRecordTest, ForwardsNominationToScheduler) {
  Publish("nominations { framework: 'f' task: 'u' agent: 'n' }");
  EXPECT_EQ(received[kScheduler].nominations().at(0).task(), "u");
  EXPECT_FALSE(received.contains(kAgent));
}

TEST_F(FacadeTest, ReportsPreemptibleFromAllocatorAfterRestore) {
  Apply("framework add g roles=s can=preemptible\nrestore g t agent=n resources=cpus:1");
  EXPECT_TRUE(agent.inbox->updates.back()->launches().at(0).task().preemptible());
}

TEST_F(FacadeTest, PassesPayloadOfAcceptToAgent) {
  Parcel<v1::Request> request = MakeAccept(AllocateOffers(owner).at(0), "t", "cpus:1");
  request.edit()
      .mutable_events(0)
      ->mutable_accept()
      ->mutable_steps(0)
      ->mutable_launch()
      ->set_payload("x");
  EXPECT_EQ(SendAndGetErrorCodes(owner, request), "");
  EXPECT_EQ(agent.inbox->updates.back()->launches().at(0).task().payload(), "x");
}

TEST_F(FacadeTest, RestrictsNewEventsAndCrossFrameworkSelectors) {
  RunTask();
  const Probe other_agent = Join(MakeRegister("o resources=cpus:1"));
  const Probe other_scheduler = Join(MakeSubscribe("g roles=r"));
  const auto send = [&](const Probe& peer, const std::string& event) {
    return SendAndGetErrorCodes(peer, TextRequest("events { " + event + " }"));
  };
  for (const Probe& peer : {owner, agent}) {
    EXPECT_EQ(send(peer, "refuse_eviction { framework: 'f' task: 't' }"), "FORBIDDEN");
    EXPECT_EQ(send(peer, "update_task { framework: 'f' task: 't' }"), "FORBIDDEN");
    EXPECT_EQ(send(peer, "await_agents {}"), "FORBIDDEN");
  }
  EXPECT_EQ(send(other_scheduler, "requeue { framework: 'f' task: 't' }"), "FORBIDDEN");
  EXPECT_EQ(send(other_agent, "requeue { framework: 'f' task: 't' }"), "UNKNOWN");
  for (const std::string rule : {"affinity", "anti_affinity", "spread"}) {
    EXPECT_EQ(send(owner, "ask { rules { " + rule + " { selector { all_frameworks: true } } } }"),
              "FORBIDDEN");
  }
}

TEST_F(FacadeTest, RejectsUnknownFields) {
  Parcel<v1::Request> request = MakePeerRequest("ask f t cpus:1");
  v1::Ask& ask = *request.edit().mutable_events(0)->mutable_ask();
  v1::Ask::GetReflection()->MutableUnknownFields(&ask)->AddVarint(999, 1);
  EXPECT_EQ(SendAndGetErrorCodes(owner, request), "INVALID");
}

}  // namespace
}  // namespace allot::test
