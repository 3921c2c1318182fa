// The `allot` command, run as a user runs it.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <allot/limits.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace allot {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;
using testing::StartsWith;

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

class Replay : public testing::Test {
 public:
  Replay() { std::filesystem::create_directories(directory_); }
  ~Replay() override { std::filesystem::remove_all(directory_); }

  // Runs in its own directory, where the text is in test.scn and $allot is the command.
  Outcome RunShell(const std::string& script, const std::string& text = "") {
    std::ofstream(directory_ / "test.scn") << text;
    std::ofstream(directory_ / "test.sh") << script;
    const std::string command =
        absl::StrCat("cd '", directory_.string(), "' && allot='" ALLOT_COMMAND "' bash test.sh",
                     " >out 2>err </dev/null");
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), Read("out"), Read("err")};
  }

  Outcome RunReplay(const std::string& text, const std::string& flags = "") {
    return RunShell(absl::StrCat("\"$allot\" replay ", flags, " test.scn"), text);
  }

  void ExpectCheckPasses(const std::string& text) {
    const Outcome outcome = RunReplay(text, "--check");
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  }

  void ExpectLimit(const std::string& at, const std::string& past, const std::string& limit) {
    const Outcome outcome = RunReplay(absl::StrCat("framework add f roles=r\n", past, "\n", at));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, MatchesRegex("refused: line 2: [^\n]*" + limit + "[^\n]*\n"));
  }

 private:
  std::string Read(const std::string& name) const {
    std::stringstream text;
    text << std::ifstream(directory_ / name).rdbuf();
    return text.str();
  }

  const std::filesystem::path directory_ =
      std::filesystem::path(testing::TempDir()) / absl::StrCat("allot-replay-", getpid());
};

const std::string kCluster = "framework add f roles=r\nagent add a resources=cpus:2\n";
const std::string kOffer = "run offers=1 placed=0\noffer f r a cpus:2\n";

TEST_F(Replay, PrintsEffects) {
  const Outcome outcome = RunReplay(kCluster + "allocate\nshow\nagent remove a");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, kOffer + "role r held=cpus:2\nrescind f r a cpus:2\n");
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(RunReplay("").out, "");
}

TEST_F(Replay, PrintsMachineReadableReasons) {
  EXPECT_THAT(RunReplay(kCluster + "ask f t cpus:3\nexplain f t").out,
              MatchesRegex("(why f t reason=[a-z_-]+( [^ =]+=[^ ]*)*\n)+"));
}

TEST_F(Replay, SummaryPrintsOnlyRunsAndRefusals) {
  const Outcome outcome =
      RunReplay(kCluster + "allocate\nshow\nfinish f t\nagent remove a", "--summary");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, MatchesRegex("run offers=1 placed=0\nrefused: line 5: [^\n]+\n"));
}

TEST_F(Replay, FlushesOutputBeforeMalformedLine) {
  const Outcome outcome = RunReplay(kCluster + "allocate\nalocate\nshow\n");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.out, kOffer);
  EXPECT_EQ(outcome.err, "test.scn:4: the command \"alocate\" is unknown\n");
}

TEST_F(Replay, OrdersLocalAndAllocatorRefusalsByLine) {
  std::string text;
  for (int line = 0; line < 3000; ++line) {
    text += line % 7 < 4 ? "finish f t\n> refused\n" : "ask f t cpus:-1\n> refused\n";
    if (line % 500 == 0) text += "decline f a\n> refused\nallocate\n> run offers=0 placed=0\n";
  }
  ExpectCheckPasses("set interval=-1\n> refused\nset seed=1\n" + text + "set seed=2\n> refused\n");
}

TEST_F(Replay, FillNumbersItsTasksAcrossBatches) {
  std::string text = "framework add f roles=r\n";
  for (int agent = 1000; agent < 3000; ++agent) {
    absl::StrAppend(&text, "agent add a", agent, " resources=cpus:5\n");
  }
  const Outcome outcome = RunReplay(text +
                                    "allocate\nfill cpus:2 count=3\nresize f fill-4000 cpus:1\n"
                                    "revive f\nallocate\n");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, testing::EndsWith("offer f r a2998 cpus:1\noffer f r a2999 cpus:2\n"));
}

TEST_F(Replay, ChecksAndShowsTheFirstDifference) {
  const std::string run = kCluster + "allocate\n> run offers=1 placed=0\n";
  const auto difference = [&](const std::string& text) {
    const Outcome outcome = RunReplay(text, "--check");
    EXPECT_EQ(outcome.status, 1);
    return outcome.out;
  };
  EXPECT_EQ(difference(run + "> offer f r a cpus:3\nshow\n> wrong too\n"),
            "test.scn:5: the output differs\n"
            "  expected: offer f r a cpus:3\n  printed:  offer f r a cpus:2\n");
  EXPECT_EQ(difference(run + "show\n> offer f r a cpus:2\n"),
            "test.scn:3: the output differs\n"
            "  expected: (nothing more)\n  printed:  offer f r a cpus:2\n");
  EXPECT_EQ(difference(kCluster + "> refused\n"),
            "test.scn:3: the output differs\n  expected: refused\n  printed:  (nothing more)\n");

  const std::string right = run + ">\toffer f  r a cpus:2 \r\nfinish f t\n> refused\n";
  EXPECT_EQ(RunReplay(right, "--check").out, "test.scn: 3 lines as expected\n");
  EXPECT_EQ(RunReplay(right, "--check").status, 0);
  EXPECT_EQ(RunReplay(right, "--check --summary").status, 0);
  EXPECT_EQ(RunReplay(right + "alocate", "--check").status, 2);
}

TEST_F(Replay, FlushesOutputBeforeBlockingOnPipe) {
  const Outcome outcome = RunShell(R"(
    coproc "$allot" replay -
    for line in allocate 'finish f t' allocate; do
      echo "$line" >&"${COPROC[1]}"
      read -r -t 60 word rest <&"${COPROC[0]}" && echo "$word"
    done)");
  EXPECT_EQ(outcome.out, "run\nrefused:\nrun\n");
}

TEST_F(Replay, ReportsIoErrors) {
  for (const auto& [arguments, cause] : std::initializer_list<std::pair<std::string, std::string>>{
           {"replay none.scn", "none.scn: No such file"},
           {"replay .", "Is a directory"},
           {"replay test.scn >/dev/full", "cannot write"},
           {"replay", "FILE is required"},
           {"replay --fast test.scn", "--fast"},
           {"", "subcommand"}}) {
    const Outcome outcome = RunShell("\"$allot\" " + arguments, "allocate");
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(Replay, HasHelpAndAVersion) {
  EXPECT_THAT(RunShell("\"$allot\" --version").out, StartsWith("allot "));
  EXPECT_THAT(RunShell("\"$allot\" --help").out, HasSubstr("replay"));
  const Outcome help = RunShell("\"$allot\" replay --help");
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, HasSubstr("--summary"));
}

TEST_F(Replay, EnforcesAmountLimits) {
  ExpectLimit("agent add a resources=mem:1000000000000",
              "agent add a resources=mem:1000000000000.001", "1000000000000");
  ExpectLimit("ask f t mem:1000000000000", "ask f t mem:1000000000000.001", "1000000000000");
  ExpectLimit("ask f t mem:1e12 count=4000", "ask f t mem:1e12 count=4001", "4000000000000000");
  ExpectLimit("quota r limits=mem:4000000000000000", "quota r limits=mem:4000000000000000.001",
              "4000000000000000");
  ExpectLimit("limit r user=u limits=mem:4e15", "limit r user=u limits=mem:4000000000000000.001",
              "4000000000000000");
  ExpectLimit("ask f t mem:1 count=1000000", "ask f t mem:1 count=1000001", "1000000");
  ExpectLimit("advance 31536000000", "advance 31536000000.001", "31536000000");
}

TEST_F(Replay, EnforcesNameLimits) {
  const std::string longest(limits::kMaxIdBytes, 'x');
  ExpectLimit("ask f " + longest + " mem:1", "ask f x" + longest + " mem:1", "1024");
  ExpectLimit("weight " + longest + " 2", "weight x" + longest + " 2", "1024");
  const std::string deepest =
      absl::StrJoin(std::vector<std::string>(limits::kMaxRoleDepth, "d"), "/");
  ExpectLimit("weight " + deepest + " 2", "weight d/" + deepest + " 2", "32");
  ExpectLimit("framework add g roles=r where.r=k=~[a-z]{1000}",
              "framework add g roles=r where.r=k=~\\pL{1000}", "(65536|64 KiB)");

  // The default min_allocatable has these two names in use.
  std::string agent = "agent add a resources=cpus:1;mem:1";
  for (size_t name = 2; name < limits::kMaxResourceNames; ++name) {
    absl::StrAppend(&agent, ";n", name, ":1");
  }
  ExpectLimit(agent, agent + ";extra:1", "1024");
}

TEST_F(Replay, EnforcesLineLengthLimit) {
  const std::string longest = "allocate" + std::string(limits::kMaxLineBytes - 8, ' ');
  EXPECT_EQ(RunReplay("\xEF\xBB\xBF" + longest + "\r\n" + longest).status, 0);
  const Outcome outcome = RunReplay("\n" + longest + " \n");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.err, "test.scn:2: the line is longer than the limit of 1048576 bytes\n");
}

TEST_F(Replay, RejectsHugeLineWithoutReadingIt) {
  const Outcome outcome = RunShell(R"(
    truncate -s 2G test.scn
    { "$allot" replay -; echo "$?"; grep -E '^pos:' /proc/self/fdinfo/0; } <test.scn)");
  EXPECT_THAT(outcome.out, MatchesRegex("2\npos:\t1[0-9]{6}\n"));
  EXPECT_THAT(outcome.err, HasSubstr("longer than the limit"));
}

}  // namespace
}  // namespace allot
