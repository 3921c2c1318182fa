#include "allocator/queries/hold_reasons.h"

#include "allocator/store/pending_queue.h"

namespace allot {

Reason MakeHoldingReason(const AskGroup& group) {
  std::vector<std::string> agents;
  for (const Assignment& assignment : group.nomination->assignments) {
    agents.push_back(assignment.agent->id);
  }
  const std::string list = JoinTruncated(std::move(agents));
  return {"holding",
          {{"agents", list}, {"until", FormatSeconds(GetExpiryTime(group))}},
          absl::StrCat("It holds ", list,
                       ", where nothing else starts, until enough tasks there have ended.")};
}

Reason MakeStartTimeReason(const BackfillReservation& reservation, Time now) {
  const std::string delay = FormatSeconds(std::max(reservation.start_time - now, Duration(0)));
  return {
      "start_time",
      {{"start", FormatSeconds(reservation.start_time)},
       {"by", reservation.is_promise() ? "time_limits" : "estimates"}},
      reservation.is_promise()
          ? absl::StrCat("Capacity is reserved for it: it starts within ", delay, " s.")
          : absl::StrCat("Capacity is reserved for it: it is expected to start in ", delay, " s.")};
}

Reason MakeBackfillReason(const BackfillReservation& reservation, Time now, bool is_ask) {
  const Task& reserved = reservation.group->head();
  const std::string& framework = reserved.membership->framework->id;
  Reason reason{"backfill",
                {{"framework", framework},
                 {"task", reserved.id},
                 {"start", FormatSeconds(reservation.start_time)}},
                absl::StrCat("There is room, but using it would delay ", reserved.id, " of ",
                             framework, ", which has a reservation.")};
  if (is_ask && reservation.start_time > now) {
    const std::string time_limit = FormatSeconds(reservation.start_time - now);
    reason.details.emplace_back("time_limit", time_limit);
    absl::StrAppend(&reason.sentence, " With a time limit of at most ", time_limit,
                    " s it could start now.");
  }
  return reason;
}

}  // namespace allot
