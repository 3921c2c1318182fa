// Runs one of the example peers as a process of its own. The peers are the same as in an embedding
// master: only the actor that they talk to differs.
#include <absl/flags/flag.h>
#include <absl/flags/parse.h>
#include <absl/flags/usage.h>
#include <allot/actor_system.h>
#include <allot/client.h>
#include <glog/logging.h>

#include <caf/actor_system.hpp>
#include <caf/send.hpp>
#include <iostream>

#include "examples/batch_scheduler.h"
#include "examples/database_scheduler.h"
#include "examples/remote/checkpointing_agent.h"
#include "examples/remote/stop_signals.h"
#include "examples/service_scheduler.h"
#include "examples/training_scheduler.h"

ABSL_FLAG(std::string, socket, allot::DefaultSocketPath(), "The master's Unix socket");
ABSL_FLAG(std::string, connect, "", "Instead, its HOST:PORT, with --ca, --cert and --key");
ABSL_FLAG(std::string, ca, "ca.pem", "The authority's certificate");
ABSL_FLAG(std::string, cert, "", "This peer's certificate");
ABSL_FLAG(std::string, key, "", "Its key");
ABSL_FLAG(std::string, role, "*", "A scheduler's role");
ABSL_FLAG(uint16_t, tasks, 2, "A scheduler's number of tasks, replicas or workers");
ABSL_FLAG(std::string, size, "cpus:1;mem:512", "Of each of those");
ABSL_FLAG(std::string, resources, "cpus:8;mem:32768;disk:102400", "An agent's resources");
ABSL_FLAG(std::string, rack, "rack-1", "An agent's rack");
ABSL_FLAG(uint32_t, run_seconds, 0, "How long an agent runs each task; 0 is until it is killed");
ABSL_FLAG(std::string, checkpoint, "", "A file in which an agent's tasks outlive its process");

namespace allot::examples {
namespace {

using absl::GetFlag;

constexpr const char* kUsage = "agent|batch|service|database|training ID [flags]";

std::shared_ptr<Peer> NewSimulatedAgent(const std::string& id) {
  const auto run_time = [time = std::chrono::seconds(GetFlag(FLAGS_run_seconds))](const v1::Task&) {
    return time.count() == 0 ? std::nullopt : std::optional<Duration>(time);
  };
  auto initial = MakeAgent(id, GetFlag(FLAGS_resources), GetFlag(FLAGS_rack));
  const std::string path = GetFlag(FLAGS_checkpoint);
  if (path.empty()) return std::make_shared<SimulatedAgent>(std::move(initial), run_time);
  return std::make_shared<CheckpointingAgent>(path, std::move(initial), run_time);
}

std::shared_ptr<Peer> NewPeer(const std::string& kind, const std::string& id) {
  const Identity identity{id, GetFlag(FLAGS_role)};
  const uint16_t tasks = GetFlag(FLAGS_tasks);
  const std::string size = GetFlag(FLAGS_size);
  if (kind == "agent") return NewSimulatedAgent(id);
  if (kind == "service") return std::make_shared<ServiceScheduler>(identity, tasks, size);
  if (kind == "database") return std::make_shared<DatabaseScheduler>(identity);
  if (kind == "training")
    return std::make_shared<TrainingScheduler>(identity, Training{tasks, size});
  if (kind != "batch") throw std::invalid_argument(kUsage);
  auto batch = std::make_shared<BatchScheduler>(identity, size);
  batch->Submit("job", tasks);
  return batch;
}

MasterAddress AddressFromFlags() {
  if (GetFlag(FLAGS_connect).empty()) return {GetFlag(FLAGS_socket)};
  return {.tls = TlsEndpoint{ParseHostPort(GetFlag(FLAGS_connect)).value(),
                             {GetFlag(FLAGS_ca), GetFlag(FLAGS_cert), GetFlag(FLAGS_key)}}};
}

int Run(const std::string& kind, const std::string& id) {
  const StopSignals signals;
  const std::shared_ptr<Peer> peer = NewPeer(kind, id);
  peer->log_callback = [id](const std::string& text) {
    std::cout << id << ' ' << text << '\n' << std::flush;
  };
  SystemConfig config;
  caf::actor_system system(config);
  const caf::actor actor = SpawnPeer(system, SpawnClient(system, AddressFromFlags()).value(), peer);
  const bool stopped = signals.Wait(actor);
  caf::anon_send_exit(actor, caf::exit_reason::user_shutdown);
  return stopped ? 0 : 1;
}

}  // namespace
}  // namespace allot::examples

int main(int argc, char** argv) try {
  absl::SetProgramUsageMessage(allot::examples::kUsage);
  const std::vector<char*> arguments = absl::ParseCommandLine(argc, argv);
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  if (arguments.size() != 3) throw std::invalid_argument(allot::examples::kUsage);
  return allot::examples::Run(arguments[1], arguments[2]);
} catch (const std::exception& error) {
  std::cerr << "remote_peer: " << error.what() << '\n';
  return 2;
}
