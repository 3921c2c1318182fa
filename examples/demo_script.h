// The steps of `allot demo`: the example schedulers join a small cluster, one by one.
#pragma once

#include <allot/master_options.h>

#include <caf/actor.hpp>
#include <vector>

#include "examples/peer.h"

namespace allot::examples {

class DemoScript {
 public:
  struct DemoStep {
    std::string caption;
    Duration length;
    std::function<void()> begin;
  };

  // With timeouts short enough to watch.
  static MasterOptions Options();

  // Its actors end when the facade does.
  DemoScript(caf::actor_system& system, caf::actor facade);

  std::vector<DemoStep> GetSteps();
  // The schedulers' log lines since the last call.
  std::vector<std::string> TakeLogLines();

 private:
  struct Shared;

  void StartAgents();
  void StartBatch(const std::string& team);
  void Start(const std::string& team, const std::shared_ptr<Peer>& scheduler);
  void Operate(const std::string& scenario);

  caf::actor_system& system_;
  caf::actor facade_;
  caf::actor failing_agent_;
  std::shared_ptr<Shared> shared_;
};

}  // namespace allot::examples
