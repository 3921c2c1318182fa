// Schedulers that each have a TLS connection on loopback. They share the master's process, and so
// its cores.
#include <absl/synchronization/mutex.h>
#include <allot/client.h>
#include <allot/grpc_server.h>
#include <allot/http_server.h>
#include <httplib.h>

#include <future>
#include <thread>

#include "benchmarks/workloads.h"

namespace allot::bench {
namespace {

using namespace std::chrono_literals;

class RemoteCluster : public Cluster {
 public:
  // As allot serve does.
  RemoteCluster() { absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore); }
  // Stops the clients, which would otherwise reconnect indefinitely.
  ~RemoteCluster() override {
    for (const caf::actor& client : clients_) self->send_exit(client, caf::exit_reason::kill);
  }

  caf::actor GetEndpoint() override {
    TlsEndpoint endpoint = endpoint_;
    endpoint.address.port = server_->port();
    return clients_.emplace_back(SpawnClient(system, {.tls = endpoint}).value());
  }

 private:
  // CMake makes one certificate, which serves as the authority and for both ends.
  TlsEndpoint endpoint_ = {
      {"127.0.0.1"},
      {ALLOT_CERTIFICATE ".pem", ALLOT_CERTIFICATE ".pem", ALLOT_CERTIFICATE ".key"}};
  std::unique_ptr<GrpcServer> server_ =
      StartGrpcServer(master, {.socket = "", .tls = endpoint_, .state_folder = ""}).value();
  std::vector<caf::actor> clients_;
};

void RemoteOffersAnswered(benchmark::State& state, bool accepts) {
  RemoteCluster cluster;
  AnswerOffers(state, cluster, accepts);
}
BENCHMARK_CAPTURE(RemoteOffersAnswered, declined, false)
    ->Iterations(30)
    ->MeasureProcessCPUTime()
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(RemoteOffersAnswered, accepted_and_finished, true)
    ->Iterations(10)
    ->MeasureProcessCPUTime()
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

// The latency from a task's end to the next offer. Seconds with and without a scrape alternate,
// so that noise affects both equally.
void RemoteLatencyUnderScraping(benchmark::State& state) {
  RemoteCluster cluster;
  const auto http = StartHttpServer(cluster.master, {"127.0.0.1"}).value();
  const EndTasks end_tasks = FillCluster(cluster, 100, /*asks=*/false);
  const auto scrape = [port = http->port()] {
    std::this_thread::sleep_for(300ms);
    const auto response = httplib::Client("127.0.0.1", port).Get("/metrics");
    CHECK(response && response->status == 200);
    return response->body.size();
  };
  const auto measure_second = [&](std::vector<double>& latencies) {
    std::ranges::copy(end_tasks(1000), std::back_inserter(latencies));
  };
  std::vector<double> quiet;
  std::vector<double> scraped;
  for (auto _ : state) {
    measure_second(quiet);
    auto bytes = std::async(std::launch::async, scrape);
    measure_second(scraped);
    state.counters["scrape_bytes"] = static_cast<double>(bytes.get());
  }
  state.counters["p50_ms"] = ComputePercentile(quiet, 50);
  state.counters["p99_ms"] = ComputePercentile(quiet, 99);
  state.counters["scraped_p99_ms"] = ComputePercentile(scraped, 99);
}
BENCHMARK(RemoteLatencyUnderScraping)->Iterations(15)->UseRealTime()->Unit(benchmark::kSecond);

}  // namespace
}  // namespace allot::bench
