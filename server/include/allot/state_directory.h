// Persistence for a master: operators' settings and the list of registered agents.
#pragma once

#include <absl/status/statusor.h>
#include <allot/scenario.h>

#include <memory>
#include <string>

namespace allot {

struct Master;  // <allot/master.h>

inline constexpr Duration kDefaultRejoinTime = std::chrono::seconds(60);

struct StateOptions {
  // Created if it does not exist. If empty, only `scenario` is applied, and nothing is saved.
  std::string directory;
  // Nothing is granted until the agents of the previous master have registered again, or for this
  // long, so that their tasks are counted first.
  Duration rejoin_time = kDefaultRejoinTime;
  // Start-up configuration, which is not saved, and which saved settings override. Its `set` lines
  // must equal the MasterOptions::allocator that the master was spawned with.
  Scenario scenario;
  std::string scenario_name = "scenario";  // for error messages
};

// The directory is locked, and the master saves to it, until this is destroyed. Destroy it before
// the master's actor system, and not from one of its actors.
class StateDirectory {
 public:
  virtual ~StateDirectory() = default;
};

// Applies the saved settings and the scenario, with no run between them. From then on the master
// saves each setting, whoever sends it, before it replies. Blocks, so do not call it from an actor.
// Fails for a refused line, an unreadable or locked directory, and a master that already has one.
absl::StatusOr<std::unique_ptr<StateDirectory>> RestoreMaster(const Master& master,
                                                              const StateOptions& options);

}  // namespace allot
