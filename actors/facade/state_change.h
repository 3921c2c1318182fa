#pragma once

#include <allot/protocol.pb.h>

#include <string>

namespace allot {

// A change to the state that must survive a restart of the master.
struct StateChange {
  enum class Type : uint8_t {
    kSetting,            // an operator's `event` was applied
    kAgentRegistered,    // a later master should wait for `agent`
    kAgentUnregistered,  // it no longer should
    kRejoinEnded,        // each agent of an earlier master has been reported by one of those two
  };
  Type type = Type::kSetting;
  std::string agent;
  v1::Event event;
};

}  // namespace allot
