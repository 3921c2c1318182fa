// Translates an Allocator's effects to messages.
#pragma once

#include <allot/parcel.h>
#include <allot/protocol.pb.h>
#include <allot/reports.h>

#include "messages/resource_writer.h"

namespace allot {

// Fills `parcel`, which is empty, and returns it.
Parcel<v1::Updates> ToUpdates(const Effects& effects, ResourceMessageCache& cache,
                              Parcel<v1::Updates> parcel = {});

void ToMessage(const Unavailability& when, v1::Unavailability& message);
// Writes every field but the resources, and the rules if `message` has them already.
void ToMessage(const PlacedTask& task, v1::Task& message);

}  // namespace allot
