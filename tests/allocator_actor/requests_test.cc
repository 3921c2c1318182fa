// The allocator actor's replies, especially to invalid and late messages.
#include <absl/strings/str_cat.h>
#include <allot/translate.h>
#include <gmock/gmock.h>

#include <caf/send.hpp>

#include "tests/allocator_actor/allocator_actor_test.h"

namespace allot::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using Cases = std::initializer_list<std::string>;

std::string FormatCpus(absl::string_view amount) {
  return absl::StrCat(" resources { name: 'cpus' scalar { value: ", amount, " } } ");
}

std::string FormatQuantity(absl::string_view field, int64_t thousandths) {
  return absl::StrCat(" ", field, " { name: 'cpus' thousandths: ", thousandths, " } ");
}

// Offer 1 was declined, offer 2 rescinded, and offer 3, of cpus:3 on a, is outstanding.
class RequestsTest : public AllocatorActorTest {
 public:
  RequestsTest() {
    Start({.automatic_runs = false});
    Apply(
        ParseRequest("framework add f roles=r user=u\nagent add a resources=cpus:4\n"
                     "restore f t agent=a resources=cpus:1\nallocate"));
    Apply(ParseEvent("decline { offers: 1 refuse_seconds: 0 }"));
    Apply(ParseRequest("allocate\nagent update a resources=cpus:4\nallocate"));
    master.inbox->updates.clear();
  }

  std::string DumpState() {
    return CallAllocator(TextRequest("events { describe {} } events { list_agents {} } "
                                     "events { list_tasks {} } events { audit {} }"))
        ->DebugString();
  }

  // Returns the reason.
  std::string ExpectRefused(v1::Refusal::Code code, const std::string& event) {
    SCOPED_TRACE(event.substr(0, 200));
    const std::string before = DumpState();
    const Parcel<v1::Reply> reply = CallAllocator(ParseEvent(event));
    const v1::Refusal refusal = reply->refusals().empty() ? v1::Refusal() : reply->refusals(0);
    EXPECT_EQ(refusal.code(), code) << refusal.reason();
    EXPECT_NE(refusal.reason(), "");
    EXPECT_THAT(reply->answers(), IsEmpty());
    EXPECT_THAT(master.inbox->updates, IsEmpty());
    EXPECT_EQ(DumpState(), before);
    return refusal.reason();
  }

  void ExpectAllRefused(v1::Refusal::Code code, Cases events) {
    for (const std::string& event : events) ExpectRefused(code, event);
  }

  void ExpectLimit(const std::string& at, const std::string& past, const std::string& limit) {
    EXPECT_THAT(ExpectRefused(v1::Refusal::PAST_LIMIT, past), HasSubstr(limit));
    Apply(ParseEvent(at));
    master.inbox->updates.clear();
  }
};

TEST_F(RequestsTest, UnknownIdsAndLateAnswersAreRefused) {
  ExpectAllRefused(v1::Refusal::UNKNOWN,
                   {"update_agent { agent: 'x' }",
                    "grow_agent { agent: 'x' }",
                    "set_agent_active { agent: 'x' }",
                    "remove_agent { agent: 'x' }",
                    "set_maintenance { agent: 'x' }",
                    "operate { agent: 'x' }",
                    "update_framework { framework { id: 'x' } }",
                    "set_framework_active { framework: 'x' }",
                    "remove_framework { framework: 'x' }",
                    "suppress { framework: 'x' }",
                    "revive { framework: 'x' }",
                    "decline { offers: 1 }",
                    "decline { offers: [3, 2] }",
                    "accept { offers: 2 }",
                    "accept { offers: 99 }",
                    "accept {}",
                    "answer_inverse_offer { framework: 'f' agent: 'a' }",
                    "ask { framework: 'x' task: 'n'" + FormatQuantity("size", 1) + "}",
                    "restore { framework: 'f' task: 'n' agent: 'x'" + FormatCpus("1") + "}",
                    "resize { framework: 'f' task: 'x'" + FormatQuantity("size", 1) + "}",
                    "finish { framework: 'f' task: 'x' }",
                    "explain { framework: 'x' }"});
}

TEST_F(RequestsTest, IdsInUseAreRefused) {
  ExpectAllRefused(v1::Refusal::IN_USE,
                   {"add_agent { agent: 'a' }", "add_framework { framework { id: 'f' } }",
                    "ask { framework: 'f' task: 't'" + FormatQuantity("size", 1) + "}",
                    "restore { framework: 'f' task: 't' agent: 'a'" + FormatCpus("1") + "}",
                    "accept { offers: 3 steps { launch { task: 't'" + FormatCpus("1") + "} } }"});
}

TEST_F(RequestsTest, RejectsInvalidArguments) {
  ExpectAllRefused(
      v1::Refusal::INVALID,
      {"", "kill {}", "add_agent {}", "add_agent { agent: 'b c' }",
       "add_agent { agent: 'b' resources { name: 'cpus' } }",
       "set_whitelist { off: true hostnames: 'a' }",
       "add_framework { framework { id: 'g' roles { role: 'a//b' } } }",
       "add_framework { framework { id: 'g' roles { role: 'r' where { all { test: 9 } } } } }",
       "set_weight { role: 'r' }", "set_weight { role: 'r' weight: nan }",
       "set_quota { role: '*' }", "set_limit { role: 'r' }", "accept { offers: 3 steps {} }",
       "ask { framework: 'f' task: 'n' }",
       "operate { agent: 'a' steps { launch { task: 'n'" + FormatCpus("1") + "} } }"});
}

TEST_F(RequestsTest, RejectsFailedPreconditions) {
  ExpectAllRefused(v1::Refusal::CONFLICT,
                   {"accept { offers: 3 steps { launch { task: 'n'" + FormatCpus("3.001") + "} } }",
                    "update_framework { framework { id: 'f' user: 'other' } }",
                    "suppress { framework: 'f' roles: 'other' }",
                    "resize { framework: 'f' task: 't'" + FormatQuantity("size", 4001) + "}",
                    "recover { expected_agents: 3 }"});
}

TEST_F(RequestsTest, RejectsNanInfiniteAndNegativeAmounts) {
  for (const std::string number : {"nan", "inf", "-1"}) {
    ExpectAllRefused(
        v1::Refusal::PAST_LIMIT,
        {"add_agent { agent: 'b'" + FormatCpus(number) + "}", "advance { seconds: " + number + " }",
         "decline { offers: 3 refuse_seconds: " + number + " }",
         "set_maintenance { agent: 'a' unavailability { duration_seconds: " + number + " } }"});
  }
  ExpectRefused(v1::Refusal::PAST_LIMIT,
                "set_quota { role: 'r'" + FormatQuantity("limits", -1) + "}");
}

TEST_F(RequestsTest, EnforcesAmountLimits) {
  ExpectLimit("add_agent { agent: 'b'" + FormatCpus("1e12") + "}",
              "add_agent { agent: 'b'" + FormatCpus("1000000000000.001") + "}", "1000000000000");
  const auto ask = [](const std::string& task, int64_t size, int count) {
    return absl::StrCat("ask { framework: 'f' task: '", task, "' count: ", count,
                        FormatQuantity("size", size), "}");
  };
  ExpectLimit(ask("m", limits::kMaxAmount, 1), ask("m", limits::kMaxAmount + 1, 1),
              "1000000000000");
  ExpectLimit(ask("n", limits::kMaxAmount, 3999), ask("n", limits::kMaxAmount, 4000),
              "4000000000000000");
  ExpectLimit("set_quota { role: 'q'" + FormatQuantity("limits", limits::kMaxSum) + "}",
              "set_quota { role: 'q'" + FormatQuantity("limits", limits::kMaxSum + 1) + "}",
              "4000000000000000");
  EXPECT_THAT(ExpectRefused(v1::Refusal::PAST_LIMIT, ask("o", 1, 1'000'001)), HasSubstr("1000000"));
  ExpectLimit("advance { seconds: 31536000000 }", "advance { seconds: 31536000000.001 }",
              "31536000000");
  ExpectRefused(v1::Refusal::PAST_LIMIT, "advance { seconds: 0.001 }");
}

TEST_F(RequestsTest, EnforcesIdAndRoleLimits) {
  const std::string longest(limits::kMaxIdBytes, 'x');
  ExpectLimit("add_agent { agent: '" + longest + "' }", "add_agent { agent: 'x" + longest + "' }",
              "1024");
  const auto weight = [](const std::string& role) {
    return "set_weight { weight: 2 role: '" + role + "' }";
  };
  ExpectLimit(weight(longest), weight("x" + longest), "1024");
  std::string deepest = "d";
  for (size_t depth = 1; depth < limits::kMaxRoleDepth; ++depth) deepest += "/d";
  ExpectLimit(weight(deepest), weight(deepest + "/d"), "32");
}

TEST_F(RequestsTest, OnlyNamesInUseCountAgainstTheirLimit) {
  std::string lines;
  for (size_t name = 0; name < 2 * limits::kMaxResourceNames; ++name) {
    absl::StrAppend(&lines, "agent add b resources=n", name, ":1\nagent remove b\n");
  }
  Apply(ParseRequest(lines));
}

TEST_F(RequestsTest, ClampsFilterToOneYear) {
  Apply(ParseEvent("decline { offers: 3 refuse_seconds: 1e300 }"));
  Apply(ParseRequest("advance 31535999.999\nallocate\nadvance 0.001\nallocate"));
  EXPECT_EQ(master.inbox->updates.at(0)->offers_size(), 0);
  EXPECT_EQ(master.inbox->updates.at(1)->offers_size(), 1);
}

TEST_F(RequestsTest, AppliesRemainingEventsAfterRefusal) {
  const Parcel<v1::Reply> reply = CallAllocator(ParseRequest(
      "agent add b resources=cpus:1\nagent remove x\nagent add c resources=cpus:1\nshow"));
  ASSERT_EQ(reply->refusals_size(), 1);
  EXPECT_EQ(reply->refusals(0).event(), 1U);
  EXPECT_EQ(reply->answers().at(0).event(), 3U);
  EXPECT_EQ(reply->answers(0).report().cluster().agents(), 3U);
}

TEST_F(RequestsTest, QueriesAreAnsweredInPages) {
  Apply(ParseRequest("agent add b resources=cpus:2 zone=z\nask f w cpus:9"));
  Apply(ParseEvent("grow_agent { agent: 'b'" + FormatCpus("2") + "}"));
  const Parcel<v1::Reply> reply = CallAllocator(TextRequest(
      "events { list_agents { after: 'a' limit: 1 } } events { list_tasks { waiting_only: true } }"
      "events { describe {} }"));
  ASSERT_EQ(reply->answers_size(), 3);
  const v1::AgentPage::Entry& agent = reply->answers(0).agents().agents().at(0);
  EXPECT_EQ(agent.agent().zone(), "z");
  EXPECT_EQ(ToText(agent.free()), "cpus:4");
  EXPECT_EQ(ToText(reply->answers(1).tasks().tasks().at(0).size()), "cpus:9");
  EXPECT_EQ(reply->answers(2).report().roles().at(0).share(), 0.5);
}

TEST_F(RequestsTest, IgnoresUnexpectedMessageTypes) {
  const std::string before = DumpState();
  caf::send_as(master.actor, allocator, std::string("hello"));
  caf::send_as(master.actor, allocator, Parcel<v1::Reply>());
  caf::send_as(master.actor, allocator, caf::make_error(caf::sec::runtime_error));
  EXPECT_EQ(DumpState(), before);
}

}  // namespace
}  // namespace allot::test
