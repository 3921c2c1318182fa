// ALLOT_SEEDS=N runs seeds 1 to N. ALLOT_SEED=S runs only that one, and prints its messages.
#include "tests/simulation/simulation.h"

#include <glog/logging.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

namespace allot::simulation {
namespace {

uint64_t GetEnvironmentInteger(const char* name, uint64_t default_value) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): there is one thread
  return value == nullptr ? default_value : std::stoull(value);
}

std::string reproduction_hint;  // global, for the handler of a crash

void ReportCrash(const char* text, size_t size) {
  std::ignore = write(STDERR_FILENO, reproduction_hint.data(), reproduction_hint.size());
  reproduction_hint.clear();
  std::ignore = write(STDERR_FILENO, text, size);
}

TEST(Simulation, PreservesInvariantsUnderFaults) {
  google::InstallFailureSignalHandler();
  google::InstallFailureWriter(ReportCrash);
  const uint64_t only = GetEnvironmentInteger("ALLOT_SEED", 0);
  const uint64_t last = only == 0 ? GetEnvironmentInteger("ALLOT_SEEDS", 300) : only;
  int failures = 0;
  for (uint64_t seed = only == 0 ? 1 : only; seed <= last && failures < 5; ++seed) {
    reproduction_hint = "Repeat it with ALLOT_SEED=" + std::to_string(seed) + "\n";
    const absl::Status status = Simulate(seed, /*trace=*/only != 0).status;
    EXPECT_TRUE(status.ok()) << reproduction_hint << status.message();
    failures += status.ok() ? 0 : 1;
  }
}

TEST(Simulation, RepeatsExactly) {
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    EXPECT_EQ(Simulate(seed).digest, Simulate(seed).digest);
  }
  EXPECT_NE(Simulate(1).digest, Simulate(2).digest);
}

TEST(Simulation, ReachesEveryFeature) {
  std::vector<Outcome> outcomes;
  for (uint64_t seed = 1; seed <= 40; ++seed) outcomes.push_back(Simulate(seed));
  const auto total = [&](int Outcome::* count) {
    int sum = 0;
    for (const Outcome& outcome : outcomes) sum += outcome.*count;
    return sum;
  };
  EXPECT_GT(total(&Outcome::launches), total(&Outcome::gang_launches));
  EXPECT_GT(total(&Outcome::gang_launches), 0);
  EXPECT_GT(total(&Outcome::loans), 0);
  EXPECT_GT(total(&Outcome::resizes), 0);
  EXPECT_GT(total(&Outcome::evictions), 0);
  EXPECT_GT(total(&Outcome::kills), 0);
  EXPECT_GT(total(&Outcome::holds), 0);
  EXPECT_GT(total(&Outcome::rescinds), 0);
  EXPECT_GT(total(&Outcome::inverse_offers), 0);
  EXPECT_GT(total(&Outcome::volumes), 0);
  EXPECT_GT(total(&Outcome::dismissals), 0);
  EXPECT_GT(total(&Outcome::rejections), 0);
}

}  // namespace
}  // namespace allot::simulation
