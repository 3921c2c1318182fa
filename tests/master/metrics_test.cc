// The metrics actor's view of a master.
#include <allot/limits.h>
#include <allot/translate.h>

#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>

#include "tests/master/master_test.h"

namespace allot::test {
namespace {

using namespace std::chrono_literals;

using MetricsTest = FacadeTest;

TEST_F(MetricsTest, MatchAllocatorState) {
  Apply("quota r guarantees=cpus:1 limits=cpus:3\nask f later cpus:9");
  RunTask();
  Apply("suppress f\nallocate");
  v1::Metrics metrics = QueryMetrics();
  EXPECT_EQ(metrics.state().DebugString(), Describe().DebugString());
  EXPECT_EQ(metrics.state().roles(0).share(), 0.25);
  EXPECT_EQ(ToText(metrics.state().tenants(1).pending()), "cpus:9");
  EXPECT_EQ(metrics.run_time().count(), 2);
  EXPECT_EQ(metrics.offers(), 1);
  Apply("agent add m resources=cpus:4");
  EXPECT_EQ(QueryMetrics().state().roles(0).share(), 0.125);
  Apply("framework remove f\nquota r");
  metrics = QueryMetrics();
  EXPECT_EQ(metrics.state().roles_size() + metrics.state().tenants_size() +
                metrics.state().frameworks_size(),
            0);
}

TEST_F(MetricsTest, CountRequestsThatWaitInTheFacade) {
  Parcel<v1::Request> full;
  for (size_t i = 0; i < limits::kMaxBatchEvents; ++i) full.edit().add_events()->mutable_revive();
  MasterOptions options = MakeManualOptions();
  options.snapshot_interval = 0ms;
  Start(options);
  const Probe sender = Join(MakeSubscribe("f roles=r"));
  for (int i = 0; i < 9; ++i) sender.Send(master.facade, full);
  uint64_t maximum = 0;
  const caf::actor reader = RegisterForCleanup(system().spawn([&]() -> caf::behavior {
    return {[&](const Parcel<v1::Metrics>& now) {
      maximum = std::max(maximum, now->waiting_requests());
    }};
  }));
  while (sender.inbox->replies.size() < 9) {
    caf::send_as(reader, master.metrics, Parcel<v1::MetricsQuery>());
    coordinator().run(4);
  }
  RunUntilIdle();
  EXPECT_GE(maximum, 5);
  EXPECT_EQ(QueryMetrics().waiting_requests(), 0);
}

TEST_F(MetricsTest, ReportRecentPercentilesWithoutAllocator) {
  Crash(master.allocator);
  Parcel<v1::Snapshot> snapshot;
  snapshot.edit().add_runs()->set_seconds(1e6);  // which falls out of the window
  for (int i = 1024; i > 0; --i) snapshot.edit().add_runs()->set_seconds(i);
  caf::anon_send(master.metrics, snapshot);
  EXPECT_EQ(QueryMetrics().run_time().ShortDebugString(),
            "count: 1025 sum: 1524800 min: 1 p50: 512 p90: 922 p95: 973 p99: 1014 p999: 1023 "
            "max: 1024");
}

TEST_F(MetricsTest, OmitExpiredHistoryWithoutNewSnapshots) {
  Apply("allocate");
  EXPECT_EQ(QueryMetrics().history_size(), 1);
  Advance(6min);
  EXPECT_EQ(QueryMetrics().history_size(), 0);
}

}  // namespace
}  // namespace allot::test
