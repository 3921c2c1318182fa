#include <allot/grpc_server.h>
#include <allot/http_server.h>
#include <allot/master.h>

#include <caf/all.hpp>
#include <iostream>

int main() {
  allot::SystemConfig config;
  caf::actor_system system(config);
  const allot::Master master = allot::SpawnMaster(system).value();
  const auto grpc = allot::StartGrpcServer(master, {.socket = "outside.sock", .state_folder = ""});
  const auto http = allot::StartHttpServer(master, {"127.0.0.1", 0});
  std::cout << grpc.status() << ' ' << http.status() << '\n';
  caf::anon_send_exit(master.facade, caf::exit_reason::user_shutdown);
}
