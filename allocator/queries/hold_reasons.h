// The reasons about holds and the backfill reservation.
#pragma once

#include "allocator/queries/reasons.h"
#include "allocator/store/reservation_store.h"

namespace allot {

// For a group that holds agents.
Reason MakeHoldingReason(const AskGroup& group);
// For the group that has the reservation.
Reason MakeStartTimeReason(const BackfillReservation& reservation, Time now);
// For an ask, or an offer, that fits but would delay the reservation.
Reason MakeBackfillReason(const BackfillReservation& reservation, Time now, bool is_ask);

}  // namespace allot
