// An Allocator with helpers that take the text form, and a generator for seeded tests.
#pragma once

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <allot/allocator.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

#include "base/random.h"

#define EXPECT_OK(status) EXPECT_EQ((status), absl::OkStatus())
#define ASSERT_OK(status) ASSERT_EQ((status), absl::OkStatus())

namespace allot::test {

using namespace std::chrono_literals;
using absl::StatusCode;
using absl::StrCat;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using Lines = std::vector<std::string>;

inline Quantities ParseTestQuantities(absl::string_view text) {
  return text.empty() ? Quantities() : ParseQuantities(text).value();
}

inline int GetEnvironmentInt(const char* variable, int default_value) {
  const char* text = std::getenv(variable);
  int value = 0;
  return text != nullptr && absl::SimpleAtoi(text, &value) ? value : default_value;
}

// Stops at the first seed that fails. ALLOT_SEEDS and ALLOT_FIRST_SEED choose other seeds.
template <class Test>
void ForSeeds(int count, const Test& test) {
  const int first = GetEnvironmentInt("ALLOT_FIRST_SEED", 0);
  const int end = first + GetEnvironmentInt("ALLOT_SEEDS", count);
  for (int seed = first; seed < end && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(StrCat("seed ", seed));
    test(seed);
  }
}

class RandomGenerator {
 public:
  explicit RandomGenerator(uint64_t seed) : engine_(seed) {}

  int UniformInt(int min_value, int max_value) {
    return min_value + static_cast<int>(engine_.DrawBelow(max_value - min_value + 1));
  }
  bool DrawOneIn(int count) { return UniformInt(1, count) == 1; }
  template <class List>
  auto PickOne(const List& list) {
    return *std::next(list.begin(), engine_.DrawBelow(list.size()));
  }
  template <class T>
  T PickOne(std::initializer_list<T> list) {
    return *std::next(list.begin(), engine_.DrawBelow(list.size()));
  }

 private:
  Random engine_;
};

// As a scenario prints them, sorted.
inline Lines ToLines(const Effects& effects) {
  Lines lines;
  const auto add = [&](const auto&... words) {
    lines.push_back(absl::StrJoin(std::tie(words...), " "));
  };
  for (const Offer& o : effects.offers) {
    add("offer", o.framework, o.role, o.agent, o.resources.ToString());
  }
  for (const Offer& o : effects.rescinds) {
    add("rescind", o.framework, o.role, o.agent, o.resources.ToString());
  }
  for (const InverseOffer& o : effects.inverse_offers) add("inverse", o.framework, o.agent);
  for (const PlacedTask& t : effects.placements) {
    add("place", t.framework, t.task, t.agent, t.resources.ToString());
  }
  for (const Eviction& e : effects.evictions) add("evict", e.framework, e.task, e.agent);
  for (const ResizedTask& t : effects.resizes) {
    add("resize", t.framework, t.task, t.agent, t.resources.ToString());
  }
  std::ranges::sort(lines);
  return lines;
}

// For the message of a failure.
inline std::string DumpState(const Allocator& allocator) {
  std::string text = StrCat("\nat ", allocator.now().count(), " ms\n");
  for (const AgentReport& a : allocator.ListAgents()) {
    absl::StrAppend(&text, a.agent.id, " ", a.agent.resources.ToString(),
                    " free=", a.free.ToString(), a.usable ? "" : " unusable",
                    a.held ? " held\n" : "\n");
  }
  for (const RoleReport& r : allocator.Describe().roles) {
    absl::StrAppend(&text, r.role, " guarantees=", FormatQuantities(r.quota.guarantees),
                    " limits=", FormatQuantities(r.quota.limits),
                    " consumed=", FormatQuantities(r.consumed), r.quota.lend ? " lend\n" : "\n");
  }
  for (const TaskReport& report : allocator.ListTasks()) {
    const PlacedTask& t = report.task;
    absl::StrAppend(&text, t.framework, " ", t.task, " ", t.role, " ", t.agent, " ",
                    t.agent.empty() ? FormatQuantities(report.size) : t.resources.ToString(),
                    " priority=", t.priority, " gang=", t.gang, t.loan ? " loan" : "",
                    t.preemptible ? " preemptible" : "", report.victim ? " victim\n" : "\n");
  }
  return text;
}

// Each shorthand expects its event to be applied.
class TestAllocator : public Allocator {
 public:
  explicit TestAllocator(const Options& options = {.agent_order = AgentOrder::kById})
      : Allocator(Create(options).value()) {}

  Resources ParseTestResources(absl::string_view text) { return catalog().Parse(text).value(); }

  void AddTestAgent(const std::string& id, absl::string_view resources) {
    EXPECT_OK(AddAgent({.id = id, .resources = ParseTestResources(resources)}));
  }
  void AddOfferFramework(const std::string& id, const std::string& role, Capabilities can = {}) {
    EXPECT_OK(AddFramework({.id = id, .roles = {{.role = role}}, .can = can}));
  }
  void AddAskFramework(const std::string& id, const std::string& role, Capabilities can = {},
                       const std::string& user = "", const std::string& group = "") {
    EXPECT_OK(AddFramework({id, {{.role = role, .suppressed = true}}, user, group, can}));
  }
  void SetGuarantee(absl::string_view role, absl::string_view guarantees, bool lend = false) {
    EXPECT_OK(SetQuota(role, {.guarantees = ParseTestQuantities(guarantees), .lend = lend}));
  }
  void SetLimit(absl::string_view role, absl::string_view limits) {
    EXPECT_OK(SetQuota(role, {.limits = ParseTestQuantities(limits)}));
  }
  void SubmitAsk(const std::string& framework, const std::string& task, absl::string_view size,
                 std::optional<uint32_t> count = {}, const std::string& gang = "") {
    EXPECT_OK(Ask({framework, task, ParseTestQuantities(size), "", count, 0, gang}));
  }
  void RestoreTask(const std::string& framework, const std::string& task, const std::string& agent,
                   absl::string_view resources) {
    EXPECT_OK(Restore({framework, task, agent, "", ParseTestResources(resources)}));
  }
  void Advance(Duration by) { AdvanceTo(now() + by); }

  Effects RunAndAudit() {
    Run();
    EXPECT_OK(Audit());
    return TakeEffects();
  }
  // Keeps the run's offers in `offers`.
  Lines Allocate() {
    const Effects effects = RunAndAudit();
    offers.clear();
    for (const Offer& offer : effects.offers) offers.push_back(offer.id);
    return ToLines(effects);
  }
  Lines TakeEffectLines() { return ToLines(TakeEffects()); }

  // Each reason as "code key=value...".
  Lines GetReasonLines(absl::string_view framework, absl::string_view task = {}) {
    const std::vector<Reason> reasons = Explain(framework, task).value();
    Lines lines;
    for (const Reason& reason : reasons) {
      EXPECT_FALSE(reason.sentence.empty()) << reason.code;
      std::string& line = lines.emplace_back(reason.code);
      for (const auto& [key, value] : reason.details) absl::StrAppend(&line, " ", key, "=", value);
    }
    return lines;
  }

  std::array<size_t, 3> GetCatalogSizes() {
    return {catalog().names().size(), catalog().roles().size(), catalog().kinds().size()};
  }

  std::vector<OfferId> offers;
};

}  // namespace allot::test
