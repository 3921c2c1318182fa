// Quotes, units, and the keys for time, preemption and placement.
#include <allot/scenario.h>
#include <gmock/gmock.h>

#include "messages/placement_messages.h"
#include "messages/unknown_fields.h"

namespace allot {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using LinePairs = std::initializer_list<std::pair<std::string, std::string>>;

v1::Event ParseLine(const std::string& line, ScenarioSyntax syntax = ScenarioSyntax::kDefault) {
  const absl::StatusOr<Scenario> scenario = ParseScenario(line, "test", syntax);
  EXPECT_TRUE(scenario.ok()) << scenario.status();
  return scenario.ok() ? scenario->request->events(0) : v1::Event();
}

void ExpectSameEvents(LinePairs pairs) {
  for (const auto& [line, expected] : pairs) {
    EXPECT_EQ(ParseLine(line).DebugString(), ParseLine(expected).DebugString()) << line;
  }
}

TEST(ScenarioSyntax, RemovesQuotesAroundValuesAndItems) {
  ExpectSameEvents({
      {R"(framework add "f" roles="a, b" suppressed='a')",
       "framework add f roles=a,b suppressed=a"},
      {R"(framework add f roles="a", 'b')", "framework add f roles=a,b"},
      {"quota \u201Ceng\u201D limits=\u2018cpus:1\u2019", "quota eng limits=cpus:1"},
      {R"(ask f t "cpus:1; mem:4 GiB" where=k=="v"&j)", "ask f t cpus:1;mem:4096 where=k==v&j"},
      {R"(agent add a resources=mem("db"):"1" attributes="")", "agent add a resources=mem(db):1"},
  });
  EXPECT_EQ(ParseLine("limit / user=o'brien").set_limit().tenant().user(), "o'brien");
  EXPECT_EQ(ParseLine("limit / user='o'brien'").set_limit().tenant().user(), "o'brien");
  EXPECT_EQ(ParseLine(R"(quota <b>"x"</b>)").set_quota().role(), R"(<b>"x"</b>)");
  EXPECT_EQ(ParseLine(R"(quota '"eng"')").set_quota().role(), "\"eng\"");
  const v1::Event event = ParseLine(R"(agent update a attributes=a:b; model:"Tesla T4")");
  EXPECT_EQ(event.update_agent().attributes().attributes(1).value(), "Tesla T4");
}

TEST(ScenarioSyntax, StoredSyntaxKeepsQuotesAndZeroWidthCharacters) {
  for (const std::string role : {"\"eng\"", "'eng", "e\u200Bng"}) {
    const std::string line = "quota " + role + " limits=cpu:4";
    const v1::Event event = ParseLine(line, ScenarioSyntax::kStored);
    EXPECT_EQ(event.set_quota().role(), role);
    EXPECT_EQ(FormatSetting(event).value_or(""), line);
  }
}

TEST(ScenarioSyntax, ConvertsUnitsExactly) {
  ExpectSameEvents({
      {"ask f t cpus:500m;mem:4Gi;disk:1.5TiB", "ask f t cpus:0.5;mem:4096;disk:1572864"},
      {"ask f t gpus:1500m;mem:512KiB;disk:0.0001Ti", "ask f t gpus:1.5;mem:0.5;disk:104.858"},
      {"agent add a resources=mem(db):2e0Gi;disk:7Mi", "agent add a resources=mem(db):2048;disk:7"},
      {"advance 10m", "advance 600"},
      {"maintenance a start=1.5h duration=2d", "maintenance a start=5400 duration=172800"},
      {"answer f a decline refuse=0.25s", "answer f a decline refuse=0.25"},
  });
}

TEST(ScenarioSyntax, ReportsCauseOfInvalidValue) {
  for (const auto& [line, cause] : LinePairs{
           {"ask f t mem:4G", "ambiguous, as its unit may be decimal or binary: write \"4Gi\""},
           {"ask f t disk:1.5tb", "write \"1.5Ti\""},
           {"ask f t mem:500m", "write \"500Mi\""},
           {"ask f t mem:4Pi", "Ki, Mi, Gi and Ti"},
           {"ask f t cpus:4Gi", "only mem and disk"},
           {"advance 1h30m", "one of the units"},
           {"weight r 2m", "without a unit"},
           {"framework add f roles=\"eng", "closing quote"},
           {"ask f t cpus:1 affinity=rack", "is not KEY:TERMS"},
           {"ask f t cpus:1 where=k>=2", "constraint \"k>=2\""},
           {"ask f t cpus:1 max_skew=2", "\"max_skew\" is unknown here"},
           {"ask f t cpus:1 prefer_colour=red", "\"prefer_colour\" is unknown"},
           {"agent update a taints=k:Never", "not one of: NoSchedule"},
       }) {
    const absl::Status status = ParseScenario(line, "test").status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << line << ": " << status;
    EXPECT_THAT(std::string(status.message()), HasSubstr(cause));
  }
}

TEST(ScenarioSyntax, RefusesZeroWidthCharacters) {
  for (const auto& [line, code_point] : LinePairs{{"quota e\u200Bng", "U+200B"},
                                                  {"ask f t cpus\uFEFF:1", "U+FEFF"},
                                                  {"whitelist a\u00ADb", "U+00AD"}}) {
    const absl::Status status = ParseScenario(line, "test").status();
    EXPECT_TRUE(absl::IsFailedPrecondition(status)) << status;
    EXPECT_THAT(std::string(status.message()), HasSubstr(code_point));
  }
}

TEST(ScenarioSyntax, ParsesTimePreemptionAndPlacementOptions) {
  const Options options = ParseScenario(
                              "set preemption=priority,guarantee min_runtime=5m "
                              "usage_half_life=1d devices=a,b topology=block,rack",
                              "test")
                              .value()
                              .options.value_or(Options());
  EXPECT_THAT(options.preemption,
              ElementsAre(PreemptionPolicy::kPriority, PreemptionPolicy::kGuarantee));
  EXPECT_EQ(options.min_runtime, std::chrono::minutes(5));
  EXPECT_EQ(options.usage_half_life, std::chrono::hours(24));
  EXPECT_THAT(options.devices, ElementsAre("a", "b"));
  EXPECT_THAT(options.topology, ElementsAre("block", "rack"));
}

TEST(ScenarioSyntax, ParsesAskAndRestoreKeys) {
  EXPECT_EQ(ParseLine("ask f t a:0 min_members=2 preemptible=off may_preempt=off time_limit=1m "
                      "waited=3")
                .ask()
                .ShortDebugString(),
            R"(framework: "f" task: "t" size { name: "a" thousandths: 0 } min_members: 2 )"
            "preemptible: false may_preempt: false time_limit_seconds: 60 waited_seconds: 3");
  EXPECT_EQ(
      ParseLine("restore f t agent=a resources= terminating loan elapsed=2 preemptible=off "
                "devices=gpus:0,3")
          .restore()
          .ShortDebugString(),
      R"(framework: "f" task: "t" agent: "a" loan: true non_preemptible: true )"
      R"(elapsed_seconds: 2 devices { name: "gpus" indexes: 0 indexes: 3 } terminating: true)");
}

TEST(ScenarioSyntax, MaxSkewMayPrecedeItsSpreadRule) {
  ExpectSameEvents({{"ask f t a:1 max_skew=2 spread=k:", "ask f t a:1 spread=k: max_skew=2"}});
}

TEST(PlacementMessages, RoundTripEveryRule) {
  using Kind = Constraint::Test;
  const v1::Event event = ParseLine(
      "ask f t cpus:1 where=m=in{a,b}&g>2 where=!x tolerate=*,k=v:NoExecute ports=2 ports=[80-81] "
      "labels=app:web affinity=rack:app anti_affinity=@id: spread=@zone:app max_skew=3 "
      "min_domains=4 prefer_spread.7=rack: prefer_where=ssd scope=cluster required_topology=block "
      "preferred_topology=rack");
  const TaskSelector has_app{{{{"app"}}}, true};
  const TaskSelector any_task{{}, true};
  PlacementRules expected{.where = {{{"m", Kind::kIn, "", {"a", "b"}}, {"g", Kind::kGreater, "2"}},
                                    {{"x", Kind::kAbsent}}},
                          .tolerations = {{"*"}, {"k", "v", TaintEffect::kNoExecute}},
                          .port_count = 2,
                          .ports = {{80, 81}},
                          .labels = {{"app", "web"}},
                          .affinity = {{"rack", has_app}},
                          .anti_affinity = {{"@id", any_task}},
                          .spread = {{"@zone", has_app, 3, 4},
                                     {.topology_key = "rack", .selector = any_task, .weight = 7}},
                          .preferences = {{{{"ssd"}}}},
                          .required_topology = "block",
                          .preferred_topology = "rack"};
  EXPECT_TRUE(*ReadPlacementRules(event.ask().rules()).value() == expected) << event.DebugString();

  expected.spread[0].eligible_agents.emplace();
  expected.spread[0].honor_taints = true;
  v1::PlacementRules message;
  WritePlacementRules(expected, message);
  EXPECT_TRUE(*ReadPlacementRules(message).value() == expected) << message.DebugString();
}

TEST(PlacementMessages, FirstDuplicateAttributeApplies) {
  const v1::Event event = ParseLine("agent add a resources= attributes=k:1;k:2");
  EXPECT_EQ(ReadAttributes(event.add_agent().attributes()), (Attributes{{"k", "1"}}));
}

TEST(UnknownFields, AreRejectedAtAnyDepthExceptInResources) {
  const auto add_unknown_field = [](google::protobuf::Message& message) {
    message.GetReflection()->MutableUnknownFields(&message)->AddVarint(999, 1);
  };
  v1::Event event = ParseLine("restore f t agent=a resources=cpus:1 where=a&b");
  add_unknown_field(*event.mutable_restore()->mutable_resources(0));
  EXPECT_TRUE(CheckKnownFields(event).ok());
  add_unknown_field(*event.mutable_restore()->mutable_rules()->mutable_where(0)->mutable_all(1));
  EXPECT_THAT(std::string(CheckKnownFields(event).message()),
              HasSubstr("999 of allot.v1.Constraint is unknown"));

  v1::Request request;
  EXPECT_TRUE(CheckKnownRequestFields(request).ok());
  add_unknown_field(request);
  EXPECT_TRUE(absl::IsInvalidArgument(CheckKnownRequestFields(request)));
  add_unknown_field(*request.add_events());
  EXPECT_TRUE(absl::IsInvalidArgument(CheckKnownFields(request.events(0))));
}

}  // namespace
}  // namespace allot
