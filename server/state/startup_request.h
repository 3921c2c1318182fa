// The one request that brings a new master to its start-up state.
#pragma once

#include <allot/state_directory.h>

#include <vector>

#include "server/state/agents_file.h"

namespace allot {

struct StartupRequest {
  Parcel<v1::Request> request;
  std::vector<std::string> locations;  // "FILE:LINE" of each event
};

// `settings` are the events of the file `settings_path`.
StartupRequest BuildStartupRequest(const StateOptions& options, const Scenario& settings,
                                   const std::string& settings_path, const AgentsFile& agents);

}  // namespace allot
