#include <allot/scenario.h>
#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

namespace allot {
namespace {

using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using Cases = std::initializer_list<std::pair<std::string, std::string>>;

std::string ParseEvents(const std::string& text) {
  const absl::StatusOr<Scenario> scenario = ParseScenario(text, "test");
  EXPECT_TRUE(scenario.ok()) << scenario.status();
  return scenario.ok() ? scenario->request->ShortDebugString() : text;
}

v1::Event ParseEventMessage(const std::string& text) {
  v1::Event event;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &event)) << text;
  return event;
}

TEST(Scenario, ParsesEachCommand) {
  const std::string cpu = "resources { name: 'cpus' type: SCALAR scalar { value: 1 } }";
  const std::string size = "{ name: 'cpus' thousandths: 1500 }";
  for (const auto& [line, event] : Cases{
           {"agent add a resources=cpus:1 hostname=h region=r zone=z attributes=k:v:w",
            "add_agent { agent: 'a' " + cpu +
                " hostname: 'h' region: 'r' zone: 'z' attributes { name: 'k' value: 'v:w' } }"},
           {"agent update a attributes=", "update_agent { agent: 'a' attributes {} }"},
           {"agent update a resources=", "update_agent { agent: 'a' total {} }"},
           {"agent activate a", "set_agent_active { agent: 'a' active: true }"},
           {"agent remove a", "remove_agent { agent: 'a' }"},
           {"framework deactivate f", "set_framework_active { framework: 'f' }"},
           {"framework add f roles=a,b,a suppressed=b user=u group=g can=gpus,preemptible "
            "min.a=cpus:1.5 min.b= where.a=!k&@zone!~z.* where.a=k==v=w",
            "add_framework { framework { id: 'f' user: 'u' group: 'g' "
            "can { gpus: true preemptible: true } roles { role: 'a' minimums { options { "
            "quantities " +
                size +
                " } } where { all { key: 'k' test: ABSENT } "
                "all { key: '@zone' test: MISMATCHES operand: 'z.*' } } "
                "where { all { key: 'k' test: EQUALS operand: 'v=w' } } } "
                "roles { role: 'b' suppressed: true minimums {} } } }"},
           {"revive f roles=a,b", "revive { framework: 'f' roles: ['a', 'b'] }"},
           {"operate a convert=cpus:1=>",
            "operate { agent: 'a' steps { convert { consumed" + cpu.substr(9) + " } } }"},
           {"restore f t agent=a resources=cpus:1 role=r priority=-3 gang=g loan",
            "restore { framework: 'f' task: 't' agent: 'a' role: 'r' " + cpu +
                " priority: -3 gang: 'g' loan: true }"},
           {"ask f t cpus:1.5 count=2",
            "ask { framework: 'f' task: 't' count: 2 size " + size + " }"},
           {"resize f t cpus:1.5 force",
            "resize { framework: 'f' task: 't' force: true size " + size + " }"},
           {"finish f, *", "finish { framework: 'f,' task: '*' }"},
           {"answer f a accept refuse=0",
            "answer_inverse_offer { framework: 'f' agent: 'a' accept: true refuse_seconds: 0 }"},
           {"explain f t", "explain { framework: 'f' task: 't' }"},
           {"advance 0.25", "advance { seconds: 0.25 }"},
           {"show", "describe {}"},
       }) {
    EXPECT_EQ(ParseEvents(line), "events { " + ParseEventMessage(event).ShortDebugString() + " }")
        << line;
  }
}

TEST(Scenario, MergesSetLines) {
  const absl::StatusOr<Scenario> scenario = ParseScenario(
      "set interval=0.5 min_allocatable=gpus:1|mem:1 exclude=a,b gpu_filter=off region=west\n"
      "# a comment\n"
      "set framework_sorter=drf sorter=random seed=7 agent_order=id placement=spread\n"
      "set preempt_after=off hold_after=2\n"
      "\n"
      "allocate\n"
      "> run offers=0 placed=0\n"
      "show",
      "test");
  ASSERT_TRUE(scenario.ok() && scenario->options) << scenario.status();
  const Options options = scenario->options.value_or(Options());
  EXPECT_EQ(options.interval, milliseconds(500));
  EXPECT_THAT(options.min_allocatable,
              ElementsAre(Quantities{{"gpus", kUnit}}, Quantities{{"mem", kUnit}}));
  EXPECT_THAT(options.exclude, ElementsAre("a", "b"));
  EXPECT_FALSE(options.gpu_filter);
  EXPECT_EQ(options.region, "west");
  EXPECT_EQ(options.role_sorter, Sorter::kRandom);
  EXPECT_EQ(options.framework_sorter, Sorter::kDrf);
  EXPECT_EQ(options.seed, 7U);
  EXPECT_EQ(options.agent_order, AgentOrder::kById);
  EXPECT_EQ(options.placement, Placement::kSpread);
  EXPECT_EQ(options.preempt_after, std::nullopt);
  EXPECT_EQ(options.hold_after, milliseconds(2000));
  EXPECT_THAT(scenario->lines, ElementsAre(6, 8));
}

TEST(Scenario, IgnoresEncodingAndSpacingVariants) {
  for (const auto& [typed, clean] : Cases{
           {"\xEF\xBB\xBF# title\r\nshow\r\n\r\n\xEF\xBB\xBFshow", "show\nshow\n"},
           {"# caf\xE9 in Latin-1\nshow", "show"},
           {" \tagent\tadd  агент resources=cpus:1 \t", "agent add агент resources=cpus:1"},
           {"agent add a resources=cpus:4; ports:[1-2, 5-6] attributes=a:b; c:d",
            "agent add a resources=cpus:4;ports:[1-2,5-6] attributes=a:b;c:d"},
           {"agent add a resources=cpus:4 ; mem:1 ;disk(a, a/b@p)[shared, volume=v]:1; zone=z",
            "agent add a resources=cpus:4;mem:1;disk(a,a/b@p)[shared,volume=v]:1 zone=z"},
           {"framework add f roles=a, b, can=gpus, shared",
            "framework add f roles=a,b can=gpus,shared"},
           {"ask f t cpus:1; mem:2; count=2", "ask f t cpus:1;mem:2 count=2"},
           {"resize f t cpus:1; force", "resize f t cpus:1 force"},
           {"whitelist a, b , c", "whitelist a,b,c"},
       }) {
    EXPECT_EQ(ParseEvents(typed), ParseEvents(clean)) << typed;
  }
}

TEST(Scenario, ReportsCauseOfMalformedLine) {
  for (const auto& [line, cause] : Cases{
           {"alocate", "command \"alocate\" is unknown"},
           {"allocate now", "\"now\" is not expected"},
           {"agent", "is missing"},
           {"agent join a", "\"join\" is not one of: add, update"},
           {"agent add a", "resources= is missing"},
           {"agent add resources=cpus:1", "agent id is missing"},
           {"agent add a resources=cpus:1 colour=red", "key \"colour\" is unknown"},
           {"agent add a resources=cpus:1 resources=mem:1", "given twice"},
           {"agent add a resources=cpus:0,5", "decimals with a point"},
           {"agent add a resources=mem:4GB", "ambiguous"},
           {"agent add a resources=cpus:1 mem:2", "\"mem:2\" is not expected"},
           {"agent add a resources=cpus:-1;ports:[1-2", "closing ']'"},
           {"agent add a resources=cpus:nan attributes=rack", "not an attribute"},
           {"framework add f roles=a can=fly", "\"fly\" is not one of"},
           {"framework add f roles=a where.a=k=v", "constraint \"k=v\""},
           {"limit r limits=cpus:1", "user= or group="},
           {"ask f t cpus:1 count=1.5", "not a whole number"},
           {"advance 5ms", "units s, m, h and d"},
           {"weight r 1,5", "decimals with a point"},
           {"operate a convert=disk:1", "=>"},
           {"set sorter=fifo", "\"fifo\" is not one of"},
           {"decline * *", "only `allot replay`"},
           {"finish f caf\xE9", "not UTF-8"},
           {std::string("\xFF\xFE#\0", 4), "UTF-16"},
           {std::string("#\0 \0", 4), "UTF-16"},
           {"# old Mac\rshow\r", "carriage return"},
       }) {
    const absl::Status status = ParseScenario("\n" + line, "file").status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << line << ": " << status;
    EXPECT_THAT(std::string(status.message()), AllOf(StartsWith("file:2: "), HasSubstr(cause)));
  }
}

TEST(Scenario, RefusesWellFormedInvalidLine) {
  for (const char* text :
       {"agent add a resources=cpus:-1", "ask f t cpus:1 count=-1",
        "ask f t cpus:1 priority=2147483648", "answer f a decline refuse=nan",
        "framework add f roles=a suppressed=b", "framework add f roles=a min.b=cpus:1",
        "revive f roles=", "set interval=-1", "show\nset seed=1"}) {
    const absl::Status status = ParseScenario(text, "file").status();
    EXPECT_FALSE(status.ok() || absl::IsInvalidArgument(status)) << text << ": " << status;
  }
}

TEST(Scenario, SettingsRoundTrip) {
  for (const char* line :
       {"quota a/b guarantees=mem:1;cpus:0.5 limits=gpus:0 lend", "quota a", "weight a 1e-07",
        "weight a 0.30000000000000004", "limit / user=* limits=cpus:4", "limit a group=g",
        "whitelist off", "whitelist off,", "whitelist ,", "whitelist a,b", "maintenance a off",
        "maintenance a start=0", "maintenance a start=1799170000.5 duration=60"}) {
    const absl::StatusOr<Scenario> scenario = ParseScenario(line, "file");
    ASSERT_TRUE(scenario.ok()) << scenario.status();
    EXPECT_EQ(FormatSetting(scenario->request->events(0)).value_or("nothing"), line);
  }
}

TEST(Scenario, RejectsUnrepresentableSetting) {
  for (const char* event :
       {"set_whitelist { hostnames: 'a,b' }", "set_whitelist { hostnames: 'a\\nshow' }",
        "set_weight { role: 'a b' weight: 1 }", "set_limit { role: 'a' }", "allocate {}"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(FormatSetting(ParseEventMessage(event)).status())) << event;
  }
}

}  // namespace
}  // namespace allot
