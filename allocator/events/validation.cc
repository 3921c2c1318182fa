#include "allocator/events/validation.h"

#include "allocator/accounting/transaction.h"
#include "allocator/resources/identifiers.h"

namespace allot {

absl::Status CheckOptions(const Options& options) {
  ALLOT_RETURN_IF_ERROR(CheckPositiveDuration("the interval", options.interval));
  ALLOT_RETURN_IF_ERROR(
      CheckDuration("preempt_after", options.preempt_after.value_or(Duration(0))));
  if (options.hold_after && options.hold_after != kAutoHoldAfter) {
    ALLOT_RETURN_IF_ERROR(CheckDuration("hold_after", *options.hold_after));
  }
  ALLOT_RETURN_IF_ERROR(CheckPositiveDuration("usage_half_life", options.usage_half_life));
  ALLOT_RETURN_IF_ERROR(CheckDuration("min_runtime", options.min_runtime));
  for (const std::string& name : options.exclude) ALLOT_RETURN_IF_ERROR(CheckResourceName(name));
  ALLOT_RETURN_IF_ERROR(CheckPlacementOptions(options));
  Catalog catalog;
  return InternMinimums(options.min_allocatable, catalog).status();
}

absl::Status CheckDuration(absl::string_view what, Duration duration) {
  if (duration < Duration(0)) return OutOfRangeError(what, " is negative");
  if (duration > limits::kMaxTime) {
    return OutOfRangeError(what, " is past the limit of ", FormatAmount(limits::kMaxTime.count()),
                           " seconds");
  }
  return absl::OkStatus();
}

absl::Status CheckPositiveDuration(absl::string_view what, std::optional<Duration> duration) {
  if (duration == Duration(0)) return InvalidArgumentError(what, " must be at least a millisecond");
  return duration ? CheckDuration(what, *duration) : absl::OkStatus();
}

absl::Status CheckResources(const Catalog& catalog, const Resources& resources) {
  ResourceVector sums;
  for (const Resource& resource : resources) {
    const Kind& kind = *resource.kind;
    if (!catalog.kinds().Owns(kind)) {
      return InvalidArgumentError("the resources come from another allocator's catalog");
    }
    if (!kind.scalar()) continue;
    Amount& sum = sums.At(kind.name_index);
    if (resource.amount < 0 || resource.amount > limits::kMaxAmount - sum) {
      return OutOfRangeError("the amount of ", Quoted(kind.name->key()), " is past the limit of ",
                             FormatAmount(limits::kMaxAmount));
    }
    sum += resource.amount;
  }
  return absl::OkStatus();
}

absl::Status CheckNewTaskId(const Framework& framework, absl::string_view id) {
  if (framework.tasks.Find(id) == nullptr) return CheckId("task id", id);
  return AlreadyExistsError("the framework ", Quoted(framework.id), " has a task ", Quoted(id),
                            " already");
}

absl::Status RetryWithoutOffers(UsageTracker& usage, OfferStore& offers, Agent& agent,
                                absl::FunctionRef<absl::Status()> attempt) {
  if (absl::Status status = attempt(); status.ok() || agent.offers.empty()) return status;
  {
    Transaction transaction(usage);
    transaction.ExcludeOffers(agent);
    ALLOT_RETURN_IF_ERROR(attempt());
  }
  offers.RescindAllOn(agent);
  return absl::OkStatus();
}

}  // namespace allot
