// A simulated agent whose tasks and volumes outlive its process, as a real agent's do.
#pragma once

#include "examples/simulated_agent.h"

namespace allot::examples {

// It throws if the file cannot be read or written.
class CheckpointingAgent : public SimulatedAgent {
 public:
  // Starts from the file or, if there is none, from `fresh`.
  CheckpointingAgent(std::string path, v1::RegisterAgent initial, RunTime run_time);

 private:
  void Reconcile() override;

  std::string path_;
};

}  // namespace allot::examples
