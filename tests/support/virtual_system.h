// An actor system on one thread and a virtual clock, where the test decides what happens when.
#pragma once

#include <allot/actor_system.h>

#include <caf/actor_system.hpp>
#include <caf/scheduler/test_coordinator.hpp>
#include <chrono>

namespace allot::test {

class VirtualSystem {
 public:
  VirtualSystem();
  ~VirtualSystem() { Shutdown(); }
  // Kills the actors that are left, as one that rearms a timer would keep the system alive.
  void Shutdown();

  caf::actor_system& system() { return system_; }
  // For tests that choose the order of delivery.
  caf::scheduler::test_coordinator& coordinator() { return coordinator_; }
  caf::actor_clock::time_point now() { return coordinator_.clock().now(); }

  // Delivers messages until none is left. The clock stands still.
  void RunUntilIdle();
  // Moves the clock from deadline to deadline, and runs until idle at each.
  void Advance(caf::timespan time);
  // Returns `actor`, which Shutdown() will kill.
  caf::actor RegisterForCleanup(caf::actor actor);

 private:
  struct Config : caf::actor_system_config {
    Config();
  };

  Config config_;
  caf::actor_system system_;
  caf::scheduler::test_coordinator& coordinator_;
  std::vector<caf::actor> owned_;
};

}  // namespace allot::test
