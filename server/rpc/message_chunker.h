// Wraps the facade's messages as Deliveries, which alias the payload instead of copying it.
#pragma once

#include <allot/service.pb.h>

#include "server/rpc/write_queue.h"

namespace allot {

// Keeps the order that protocol.proto specifies. A chunk exceeds `max_bytes` only if it has one
// item.
ChunkedMessage<v1::Delivery> ToDeliveries(const Parcel<v1::Updates>& updates,
                                          size_t max_bytes = limits::kMaxDeliveryBytes);
ChunkedMessage<v1::Delivery> ToDeliveries(const Parcel<v1::Reply>& reply);

}  // namespace allot
