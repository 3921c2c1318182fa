// Quantities and effective requests.
#include <allot/limits.h>
#include <gmock/gmock.h>

#include "kubernetes/objects/pod_info.h"

namespace allot::kubernetes {
namespace {

Amount ParseAllocatorAmount(absl::string_view name, absl::string_view text) {
  return ToAllocatorAmount(name, ParseQuantity(text).value());
}

std::string GetRequests(const std::string& pod_json) {
  return FormatQuantities(ParsePod(ParseJson(pod_json).value()).requests);
}

TEST(QuantityTest, ConvertsEverySuffixToBytes) {
  for (const auto& [text, expected] :
       std::map<std::string, Amount>{{"0", 0},
                                     {"1n", 1},
                                     {"1126400m", 1127},
                                     {"1.1Ki", 1127},
                                     {"1e3", 1000},
                                     {"5e-3", 1},
                                     {"+.5k", 500},
                                     {"4G", 4'000'000'000},
                                     {"1.5Gi", 3LL << 29},
                                     {"1Pi", 1LL << 50},
                                     {"1E2", 100},
                                     {"1E", 1'000'000'000'000'000'000}}) {
    EXPECT_EQ(ParseAllocatorAmount("memory", text), expected) << text;
  }
}

TEST(QuantityTest, RoundsUpCpuToThousandthsAndDevicesToUnits) {
  EXPECT_EQ(ParseAllocatorAmount("cpu", "1500u"), 2);
  EXPECT_EQ(ParseAllocatorAmount("cpu", "1.00000000000000000000000001"), 1001);
  EXPECT_EQ(ParseAllocatorAmount("nvidia.com/gpu", "1500m"), 2 * kUnit);
}

TEST(QuantityTest, SaturatesHugeValues) {
  for (const char* text :
       {"1e30", "12345678901234567890123", "9999999999999999999Ei", "1e2147483647"}) {
    EXPECT_EQ(ParseAllocatorAmount("memory", text), limits::kMaxSum + 1) << text;
  }
}

TEST(QuantityTest, RejectsMalformedText) {
  for (const char* text : {"", ".", "Gi", "-1", "1.2.3", "4GB", "4K", "1e", "1 Gi"}) {
    EXPECT_FALSE(ParseQuantity(text)) << text;
  }
}

TEST(QuantityTest, FormatsBytesWithTheLargestExactSuffix) {
  EXPECT_EQ(FormatBytes(0), "0");
  EXPECT_EQ(FormatBytes(1025), "1025");
  EXPECT_EQ(FormatBytes(3LL << 29), "1536Mi");
  EXPECT_EQ(FormatBytes(2'000'000'000), "2G");
}

TEST(EffectiveRequestTest, RoundsTheSumOnce) {
  EXPECT_EQ(GetRequests(R"({"spec": {"containers": [
                {"resources": {"requests": {"memory": "1126400m"}}},
                {"resources": {"requests": {"memory": "1126400m", "cpu": "0"}}}]}})"),
            "memory:2.253;pods:1");
}

TEST(EffectiveRequestTest, AddsOnlyEarlierSidecarsToAnInitContainer) {
  EXPECT_EQ(GetRequests(R"({"spec": {
                "initContainers": [
                  {"restartPolicy": "Always", "resources": {"requests": {"cpu": "1", "a/b": "1"}}},
                  {"resources": {"requests": {"cpu": "8"}}},
                  {"restartPolicy": "Always", "resources": {"requests": {"cpu": "2"}}}],
                "containers": [{"resources": {"requests": {"cpu": "4", "a/b": "2"}}}]}})"),
            "a/b:3;cpu:9;pods:1");
}

TEST(EffectiveRequestTest, PrefersPodLevelRequestsAndAddsOverhead) {
  EXPECT_EQ(GetRequests(R"({"spec": {
                "resources": {"requests": {"cpu": "3"}}, "overhead": {"cpu": "250m"},
                "containers": [{"resources": {"requests": {"cpu": "1", "memory": "2k"}}}]}})"),
            "cpu:3.25;memory:2;pods:1");
}

TEST(EffectiveRequestTest, IgnoresTheSpecOfAnInfeasibleResize) {
  const std::string prefix = R"({
      "spec": {"containers": [{"name": "a", "resources": {"requests": {"cpu": "8"}}}]},
      "status": {
        "containerStatuses": [{"name": "a", "resources": {"requests": {"cpu": "1"}},
                               "allocatedResources": {"cpu": "2"}}],
        "conditions": [{"type": "PodResizePending", "reason": )";
  EXPECT_EQ(GetRequests(prefix + R"("Deferred"}]}})"), "cpu:8;pods:1");
  EXPECT_EQ(GetRequests(prefix + R"("Infeasible"}]}})"), "cpu:2;pods:1");
}

TEST(EffectiveRequestTest, ReadsNullsAsAbsent) {
  EXPECT_EQ(GetRequests(R"({"metadata": null, "spec": {"containers": null}})"), "pods:1");
}

}  // namespace
}  // namespace allot::kubernetes
