// The policy, roles and explanations.
#include <allot/translate.h>
#include <gmock/gmock.h>

#include "kubernetes/translation/explanation.h"
#include "kubernetes/translation/policy.h"
#include "kubernetes/translation/roles.h"

namespace allot::kubernetes {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(PolicyTest, ConvertsQuantitiesHoweverTheyAreTyped) {
  for (const char* text :
       {"quota a limits=cpu:500m;memory:1Gi;nvidia.com/gpu:2",
        "\xEF\xBB\xBF# quota b limits=x:y\r\n\tquota a limits=cpu:0.5; memory:1024Mi; "
        "nvidia.com/gpu:2\r\n",
        "quota a limits=\"cpu:.5;memory:1073741824;nvidia.com/gpu:2\"\n"}) {
    const absl::StatusOr<Scenario> policy = ParsePolicy(text);
    ASSERT_TRUE(policy.ok()) << policy.status();
    EXPECT_EQ(ToText(policy->request->events(0).set_quota().limits()),
              "cpu:0.5;memory:1073741.824;nvidia.com/gpu:2");
  }
}

TEST(PolicyTest, NamesTheLineAndTheCauseOfAnError) {
  for (const auto& [line, expected] : std::map<std::string, std::string>{
           {"quota a limits=cpus:4", "\"cpus\" is not a Kubernetes resource name"},
           {"quota a limits=memory:4GB", "\"4GB\" is not a Kubernetes quantity"},
           {"quota a limits=memory:512m", "thousandths of a byte"},
           {"quota a limits=memory:1e30", "limit"},
           {"agent add n1 resources=cpu:4", "only set, quota and weight"},
           {"set placement=tight", "tight"}}) {
    const std::string message(ParsePolicy("# first\n" + line).status().message());
    EXPECT_THAT(message, testing::StartsWith("policy.scn:2: "));
    EXPECT_THAT(message, HasSubstr(expected));
  }
}

TEST(PolicyTest, OverridesOnlyTheDefaultsThatItSets) {
  const Options options = *ParsePolicy("set preemption=guarantee exclude=cpu").value().options;
  EXPECT_THAT(options.preemption, ElementsAre(PreemptionPolicy::kGuarantee));
  EXPECT_THAT(options.exclude, ElementsAre("cpu", "pods"));
  EXPECT_THAT(options.topology, ElementsAre("topology.kubernetes.io/zone", "@hostname"));
}

TEST(RoleTest, AcceptsOnlyQueuesAtOrBelowTheRoleOfTheNamespace) {
  const NamespaceInfo namespace_info{.role = "eng/ml"};
  const auto choose = [&](const char* queue) {
    return ChooseRole({.namespace_name = "ml", .queue = queue}, &namespace_info);
  };
  EXPECT_EQ(choose("root.eng.ml.batch").role, "eng/ml/batch");
  for (const char* queue : {"", "root.default", "root.eng.ml"}) {
    EXPECT_EQ(choose(queue).role, "eng/ml");
    EXPECT_EQ(choose(queue).error, "");
  }
  for (const char* queue : {"root.eng", "root.eng.mlops", "eng/ml/../web", "root.eng.ml.a b"}) {
    EXPECT_EQ(choose(queue).role, "eng/ml");
    EXPECT_THAT(choose(queue).error, HasSubstr("queue")) << queue;
  }
}

TEST(RoleTest, ChargesTheNamespaceIfItsAnnotationIsInvalid) {
  const NamespaceInfo namespace_info{.role = "a b"};
  const RoleChoice choice = ChooseRole({.namespace_name = "ml"}, &namespace_info);
  EXPECT_EQ(choice.role, "ml");
  EXPECT_THAT(choice.error, HasSubstr("allot/role"));
}

TEST(ExplanationTest, WritesBytesAsQuantities) {
  v1::Explanation explanation;
  v1::Explanation::Reason& shortfall = *explanation.add_reasons();
  shortfall.set_code("no_room");
  shortfall.set_sentence("n1 lacks a/memory:2;cpu:1.5;hugepages-2Mi:2097.152;memory:4.");
  EXPECT_EQ(
      ToWaitReason(explanation, {}),
      (WaitReason{kUnschedulable, "n1 lacks a/memory:2;cpu:1.5;hugepages-2Mi:2Mi;memory:4k."}));

  v1::Explanation::Reason& limit = *explanation.add_reasons();
  limit.set_code("limit");
  limit.set_sentence("The role 2027 has 0 of its limit of 1073741.824 memory.");
  for (const auto& [name, value] : std::map<std::string, std::string>{
           {"role", "2027"}, {"name", "memory"}, {"used", "0"}, {"limit", "1073741.824"}}) {
    v1::Attribute& detail = *limit.add_details();
    detail.set_name(name);
    detail.set_value(value);
  }
  EXPECT_EQ(ToWaitReason(explanation, {}).reason, kQuotaExceeded);
  EXPECT_THAT(ToWaitReason(explanation, {}).message,
              HasSubstr("2027 has 0 of its limit of 1Gi memory"));
}

}  // namespace
}  // namespace allot::kubernetes
