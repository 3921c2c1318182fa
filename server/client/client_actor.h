// The actor of SpawnClient(), on any channel.
#pragma once

#include <caf/fwd.hpp>
#include <memory>

#include "server/client/channel.h"

namespace allot {

caf::actor SpawnClientActor(caf::actor_system& system, std::unique_ptr<Channel> channel);

}  // namespace allot
