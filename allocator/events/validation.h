// The checks that events share. An event validates everything first and then applies, so a
// rejection needs no rollback.
#pragma once

#include "allocator/store/stores.h"
#include "base/status.h"

namespace allot {

absl::Status CheckOptions(const Options& options);
// `what` names the value in the message.
absl::Status CheckDuration(absl::string_view what, Duration duration);
// An absent `duration` is valid.
absl::Status CheckPositiveDuration(absl::string_view what, std::optional<Duration> duration);
// Checks that `resources` come from `catalog`, and are within limits::kMaxAmount.
absl::Status CheckResources(const Catalog& catalog, const Resources& resources);
absl::Status CheckNewTaskId(const Framework& framework, absl::string_view id);

// Calls attempt(), which must change nothing. If it fails, calls it again as if `agent` had no
// offers, and rescinds them if that succeeds.
absl::Status RetryWithoutOffers(UsageTracker& usage, OfferStore& offers, Agent& agent,
                                absl::FunctionRef<absl::Status()> attempt);

}  // namespace allot
