#include "examples/remote/checkpointing_agent.h"

#include <filesystem>
#include <fstream>

namespace allot::examples {
namespace {

constexpr const char* kFormat = "allot.v1.RegisterAgent";

v1::RegisterAgent Load(const std::string& path, v1::RegisterAgent initial) {
  if (!std::filesystem::exists(path)) return initial;
  std::ifstream file(path, std::ios::binary);
  std::string format;
  v1::RegisterAgent saved;
  if (!std::getline(file, format) || format != kFormat || !saved.ParseFromIstream(&file) ||
      saved.agent().agent() != initial.agent().agent()) {
    throw std::runtime_error(path + " is not a checkpoint of " + initial.agent().agent());
  }
  return saved;
}

}  // namespace

CheckpointingAgent::CheckpointingAgent(std::string path, v1::RegisterAgent initial,
                                       RunTime run_time)
    : SimulatedAgent(Load(path, std::move(initial)), std::move(run_time)), path_(std::move(path)) {}

void CheckpointingAgent::Reconcile() {
  std::ofstream temporary_file(path_ + ".new", std::ios::binary);
  if (!(temporary_file << kFormat << '\n' << Checkpoint().SerializeAsString() << std::flush)) {
    throw std::runtime_error("cannot write " + path_ + ".new");
  }
  std::filesystem::rename(path_ + ".new", path_);
}

}  // namespace allot::examples
