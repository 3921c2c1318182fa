// The HTTP paths of a master, and their handlers.
#pragma once

#include "server/master_client.h"
#include "server/net/http_listener.h"

namespace allot {

HttpRoutes MakeRoutes(const MasterClient& master);

}  // namespace allot
