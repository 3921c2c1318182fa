// Invalid and oversized placement rules are refused, and change nothing.
#include "tests/allocator/test_allocator.h"

namespace allot::test {
namespace {

class RuleValidation : public testing::Test {
 public:
  RuleValidation() { allocator_.AddAskFramework("f", "r"); }

  absl::Status Submit(PlacementRules rules, const std::string& gang = "") {
    return allocator_.Ask({.framework = "f",
                           .task = StrCat("t", next_id_++),
                           .size = {{"cpus", kUnit}},
                           .gang = gang,
                           .rules = std::make_shared<PlacementRules>(std::move(rules))});
  }

  TestAllocator allocator_{{.topology = {"block", "rack"}}};
  int next_id_ = 0;
};

TEST_F(RuleValidation, RefusesInvalidRulesWithTheCause) {
  using enum Constraint::Test;
  for (const auto& [rules, cause] : std::initializer_list<std::pair<PlacementRules, std::string>>{
           {{.where = {{{"size", kGreater, "big"}}}}, "not a number"},
           {{.where = {{{"model", kIn, "a100"}}}}, "`values`"},
           {{.where = {{}}}, "must not be empty"},
           {{.tolerations = {{""}}}, "toleration key is empty"},
           {{.tolerations = std::vector<Toleration>(257, {"k"})}, "limit of 256"},
           {{.ports = {{81, 80}}}, "81-80 is reversed"},
           {{.labels = {{"a b", "c"}}}, "label name"},
           {{.affinity = {{"@rack"}}}, "\"@rack\""},
           {{.anti_affinity = {{.topology_key = "rack", .weight = 101}}}, "from 1 to 100"},
           {{.spread = {{.topology_key = "rack", .max_skew = 0}}}, "max_skew"},
           {{.required_topology = "row"}, "\"block,rack\""},
       }) {
    EXPECT_THAT(std::string(Submit(rules).message()), testing::HasSubstr(cause));
  }
  EXPECT_THAT(allocator_.ListTasks(), IsEmpty());
}

TEST_F(RuleValidation, RefusesConflictingLevelsInOneGang) {
  EXPECT_OK(Submit({.required_topology = "rack"}, "g"));
  EXPECT_OK(Submit({}, "g"));
  EXPECT_EQ(Submit({.required_topology = "block"}, "g").code(), StatusCode::kFailedPrecondition);
}

TEST_F(RuleValidation, BoundsDistinctTopologyKeys) {
  const auto submit_key = [&](int index) { return Submit({.affinity = {{StrCat("k", index)}}}); };
  // The two levels are keys too.
  for (int index = 0; index < 4094; ++index) ASSERT_OK(submit_key(index));
  EXPECT_EQ(submit_key(4094).code(), StatusCode::kOutOfRange);
  EXPECT_OK(submit_key(0));
  EXPECT_OK(allocator_.Finish("f", "*"));
  EXPECT_OK(submit_key(4094));
}

TEST(PlacementOptions, RejectDuplicateNames) {
  EXPECT_FALSE(Allocator::Create({.devices = {"gpus", "gpus"}}).ok());
  EXPECT_FALSE(Allocator::Create({.topology = {"rack", "rack"}}).ok());
}

}  // namespace
}  // namespace allot::test
