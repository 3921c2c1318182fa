// What a master saves, and how it waits for the agents of its predecessor.
#include <absl/strings/str_cat.h>

#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>

#include "actors/state_store.h"
#include "tests/master/master_test.h"

namespace allot::test {
namespace {

using namespace std::chrono_literals;

class RestartTest : public MasterTest {
 public:
  RestartTest() {
    Start({});
    Apply("agent add spare resources=cpus:1\nframework add f roles=r suppressed=r");
  }

  std::string SendEvent(const std::string& event) {
    return SendAndGetErrorCodes(admin, TextRequest("as_operator: true events { " + event + " }"));
  }
  void AwaitAgentsAndAsk() {
    EXPECT_EQ(SendEvent("await_agents { agents: ['a', 'b'] timeout_seconds: 60 }"), "");
    Apply("ask f t cpus:1");
  }
  // The code and details of each reason.
  std::string ExplainAsk() {
    const auto reply = SendAndAwaitReply(admin, master.facade, MakeOperatorRequest("explain f t"));
    std::string text;
    for (const auto& reason : reply->answers().at(0).explanation().reasons()) {
      absl::StrAppend(&text, text.empty() ? "" : " ", reason.code());
      for (const auto& detail : reason.details()) absl::StrAppend(&text, " ", detail.value());
    }
    return text;
  }
};

TEST_F(RestartTest, ResumesAsSoonAsAllAgentsHaveRegistered) {
  AwaitAgentsAndAsk();
  EXPECT_EQ(ExplainAsk(), "recovering 2");
  Join(MakeRegister("a resources=mem:1"));
  Join(MakeRegister("unexpected resources=mem:1"));
  Apply("agent add b resources=mem:1");
  EXPECT_EQ(ExplainAsk(), "recovering 1");
  Join(MakeRegister("b resources=mem:1"));
  EXPECT_EQ(ExplainAsk(), "running spare");
}

TEST_F(RestartTest, RestoresTasksOfLastAgentBeforeResuming) {
  AwaitAgentsAndAsk();
  Apply("agent remove a\nagent add b resources=cpus:1");
  Join(MakeRegister("b resources=cpus:1", {MakeReportedTask("f t agent=b resources=cpus:1")}));
  EXPECT_EQ(ExplainAsk(), "running b");
}

TEST_F(RestartTest, ResumesAfterTimeout) {
  AwaitAgentsAndAsk();
  Advance(60s - 1ms);
  EXPECT_EQ(GetAllocatedResources(), "");
  Advance(1ms);
  EXPECT_EQ(GetAllocatedResources(), "cpus:1");
}

TEST_F(RestartTest, TimeoutDoesNotUndoPause) {
  AwaitAgentsAndAsk();
  EXPECT_EQ(SendEvent("pause {}"), "");
  Advance(2min);
  EXPECT_EQ(ExplainAsk(), "paused");
  EXPECT_EQ(SendEvent("resume {}"), "");
  EXPECT_EQ(ExplainAsk(), "running spare");
}

TEST_F(RestartTest, ResumeEndsTheWait) {
  AwaitAgentsAndAsk();
  EXPECT_EQ(SendEvent("resume {}"), "");
  Join(MakeRegister("a resources=mem:1"));
  EXPECT_EQ(SendAndGetErrorCodes(admin, MakeOperatorRequest("allocate")), "");
}

TEST_F(RestartTest, DeactivationOutlastsRemovalByTimeout) {
  Apply("agent remove spare\nask f t cpus:1");
  EXPECT_EQ(SendEvent("restore_agent_active { agent: 'a' active: false }"), "");
  Crash(Join(MakeRegister("a resources=cpus:1")).actor);
  Advance(11min);
  EXPECT_EQ(Describe().cluster().agents(), 0);
  Join(MakeRegister("a resources=cpus:1"));
  EXPECT_EQ(GetAllocatedResources(), "");
  Apply("agent remove a\nagent add a resources=cpus:1");
  EXPECT_EQ(GetAllocatedResources(), "cpus:1");
}

TEST_F(RestartTest, TellsSchedulerAboutDuplicateTask) {
  Apply("ask f t cpus:1");
  const v1::Launch duplicate = MakeReportedTask("f t agent=a resources=cpus:1");
  Join(MakeRegister("a resources=cpus:1", {duplicate}));
  const Probe scheduler = Join(MakeSubscribe("f roles=r suppressed=r"));
  EXPECT_EQ(TakeUpdateLines(scheduler),
            (Lines{"launch f t spare", "ended t REJECTED", "launch f t spare"}));
  Join(MakeRegister("b resources=cpus:1", {MakeReportedTask("f t agent=b resources=cpus:1")}));
  EXPECT_EQ(scheduler.inbox->updates.at(0)->ended().at(0).agent(), "b");
  EXPECT_EQ(TakeUpdateLines(scheduler), (Lines{"ended t REJECTED", "launch f t spare"}));
}

TEST_F(RestartTest, DelaysRepliesUntilSettingsAreSaved) {
  std::vector<size_t> write_sizes;
  caf::response_promise promise;
  const caf::actor store =
      RegisterForCleanup(system().spawn([&](caf::event_based_actor* self) -> caf::behavior {
        return {[&, self](const StateWrite& write) {
                  write_sizes.push_back(write.changes.size());
                  promise = self->make_response_promise();
                },
                [&](const StateWriteResult& result) { promise.deliver(result); }};
      }));
  caf::anon_send(master.facade, AttachStoreAtom::value, store);
  for (const char* lines :
       {"weight a 2\nweight b 0", "show", "weight c 2", "agent deactivate spare"}) {
    admin.Send(master.facade, MakeOperatorRequest(lines));
    RunUntilIdle();
  }
  const auto& replies = admin.inbox->replies;
  EXPECT_EQ(replies.size(), 0);
  EXPECT_EQ(SendAndGetErrorCodes(SpawnProbe(), MakeOperatorRequest("show")), "");
  caf::anon_send(store, StateWriteResult{absl::InternalError("disk full")});
  RunUntilIdle();
  ASSERT_EQ(replies.size(), 2);
  caf::anon_send(store, StateWriteResult{});
  RunUntilIdle();
  EXPECT_THAT(write_sizes, testing::ElementsAre(1, 2));
  ASSERT_EQ(replies.size(), 4);
  EXPECT_EQ(replies[0]->save_error(), "disk full");
  EXPECT_EQ(replies[1]->save_error() + replies[2]->save_error() + replies[3]->save_error(), "");
}

}  // namespace
}  // namespace allot::test
