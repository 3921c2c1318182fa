// How the facade calls the allocator actor: one message each way, however many effects there are.
#pragma once

#include <allot/parcel.h>
#include <allot/protocol.pb.h>

#include <caf/allowed_unsafe_message_type.hpp>
#include <vector>

namespace allot {

struct BatchRequest {
  Parcel<v1::Request> request;
};

struct BatchResult {
  std::vector<Parcel<v1::Updates>> updates;  // in order
  Parcel<v1::Reply> reply;
};

}  // namespace allot

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(allot::BatchRequest)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(allot::BatchResult)
