// /state?list=a,b&limit=N&after=KEY
#pragma once

#include <allot/service.pb.h>

#include "server/master_client.h"
#include "server/net/http_listener.h"

namespace allot {

// Only the lists of agents, tasks and asks come from the allocator itself.
absl::StatusOr<v1::State> ReadState(const MasterClient& master, const HttpQuery& query);

}  // namespace allot
