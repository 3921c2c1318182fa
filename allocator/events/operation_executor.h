// Runs the operations of an accept or of an operator. They are checked on copies, so that all or
// none take effect.
#pragma once

#include "allocator/events/validation.h"
#include "allocator/store/stores.h"

namespace allot {

class OperationExecutor {
 public:
  // The operations consume `pool`. `membership` is the one that accepts, or null for an operator.
  OperationExecutor(Catalog& catalog, UsageTracker& usage, Stores& stores, Agent& agent,
                    RoleMembership* membership, Resources pool)
      : catalog_(catalog),
        usage_(usage),
        stores_(stores),
        agent_(agent),
        membership_(membership),
        pool_(std::move(pool)),
        total_(agent.total()) {}

  absl::Status Check(std::span<const Step> steps);
  // Converts resources and starts tasks. Check() must have passed, and the pool must be free.
  void Apply(std::span<const Step> steps);
  // The rest of the pool, without the shared volumes that the new tasks use.
  Resources GetRemainder() const { return pool_ - shared_in_use_; }

 private:
  struct Conversion {
    Resources consumed;
    Resources converted;
  };

  absl::Status CheckLaunch(const Step& step);
  absl::StatusOr<Conversion> GetConversion(const Step& step) const;
  absl::Status Convert(const Step& step);
  absl::Status CheckUnused(const Resources& consumed) const;

  Catalog& catalog_;
  UsageTracker& usage_;
  Stores& stores_;
  Agent& agent_;
  RoleMembership* membership_;
  Resources pool_;
  Resources total_;
  Resources shared_in_use_;
  bool has_conversion_ = false;
  absl::InlinedVector<absl::string_view, 4> launched_ids_;
};

// Checks that `added` has no indivisible resource or volume id that `total` has already.
absl::Status CheckAddable(const Resources& total, const Resources& added);

}  // namespace allot
