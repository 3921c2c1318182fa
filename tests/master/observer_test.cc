// Task events for observers, and the admission hook.
#include <absl/strings/str_cat.h>
#include <allot/translate.h>

#include "tests/master/master_test.h"

namespace allot::test {
namespace {

class ObserverTest : public FacadeTest {
 public:
  Lines TakeEventLines() {
    Lines lines;
    for (const auto& updates : std::exchange(observer.inbox->updates, {})) {
      EXPECT_THAT(updates->DebugString(), testing::Not(testing::HasSubstr("secret")));
      for (const v1::TaskEvent& event : updates->task_events()) {
        const bool is_end = event.type() == v1::TaskEvent::ENDED;
        lines.push_back(absl::StrCat(is_end ? v1::Ended::Reason_Name(event.reason())
                                            : v1::TaskEvent::Type_Name(event.type()),
                                     " ", event.task(), " ", event.user(), " ", event.agent()));
      }
    }
    return lines;
  }

  Probe observer = SpawnProbe();
};

TEST_F(ObserverTest, ReceivesTheLifeCycleOfEachTaskWithoutItsPayload) {
  ASSERT_EQ(SendAndGetErrorCodes(observer, TextRequest("events { watch_tasks {} }")), "");
  Parcel<v1::Request> ask(*MakePeerRequest("ask f t cpus:3 count=2"));
  ask.edit().mutable_events(0)->mutable_ask()->set_payload("secret");
  ASSERT_EQ(SendAndGetErrorCodes(owner, ask), "");
  Apply("allocate");
  ASSERT_EQ(SendAndGetErrorCodes(agent, MakeTaskEnded("f", "t-1")), "");
  Apply("finish f *");
  EXPECT_THAT(TakeEventLines(),
              testing::ElementsAre("SUBMITTED t-1 ann ", "SUBMITTED t-2 ann ", "STARTED t-1 ann n",
                                   "EXITED t-1 ann n", "WITHDRAWN t-2 ann "));
}

TEST_F(ObserverTest, MaySendNothingElse) {
  const auto request = TextRequest(
      "events { watch_tasks {} } events { watch_tasks {} } events { remove_agent { agent: 'n' } }");
  EXPECT_EQ(SendAndGetErrorCodes(observer, request), "IN_USE FORBIDDEN");
}

TEST_F(MasterTest, AdmissionHookRefusesAnEventWithItsMessage) {
  MasterOptions options = MakeManualOptions();
  options.admit_event = [](const EventSender& sender, const v1::Event& event) {
    if (!event.has_ask() || event.ask().has_time_limit_seconds()) return absl::OkStatus();
    return absl::InvalidArgumentError(std::string(sender.user) + " must set a time limit");
  };
  Start(options);
  const Probe scheduler = Join(MakeSubscribe("f roles=r user=ann"));
  const auto reply = SendAndAwaitReply(
      scheduler, master.facade, MakePeerRequest("ask f a cpus:1\nask f b cpus:1 time_limit=5"));
  ASSERT_EQ(FormatErrorCodes(*reply), "FORBIDDEN");
  EXPECT_EQ(reply->refusals(0).reason(), "ann must set a time limit");
  EXPECT_EQ(SendAndGetErrorCodes(scheduler, MakePeerRequest("finish f a\nfinish f b")), "UNKNOWN");
}

}  // namespace
}  // namespace allot::test
