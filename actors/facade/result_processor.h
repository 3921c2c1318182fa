// Applies the allocator's results to the registry, and passes them on to the peers concerned.
#pragma once

#include <span>

#include "actors/facade/context.h"

namespace allot::facade {

// Processes effects of the allocator. `cause` is empty if no event of a batch caused them.
void ProcessUpdates(FacadeContext& context, const Parcel<v1::Updates>& updates,
                    const v1::Event& cause = v1::Event::default_instance(),
                    const EventSource& source = {});
// Processes each event of `batch` in order, after the updates that it caused, and fills in the
// replies to the batch's requests.
void ProcessResults(FacadeContext& context, const Batch& batch,
                    std::span<const Parcel<v1::Updates>> updates, const v1::Reply& reply);

}  // namespace allot::facade
