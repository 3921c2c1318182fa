#pragma once

#include "allocator/accounting/accounting.h"
#include "allocator/events/validation.h"

namespace allot {

// Implements Allocator::Resize().
class ResizeEvents {
 public:
  ResizeEvents(ClusterState& state, Accounting& accounting, Stores& stores)
      : state_(state), accounting_(accounting), stores_(stores) {}

  absl::Status Resize(absl::string_view framework_id, absl::string_view task_id,
                      const Quantities& size, bool force);

 private:
  absl::Status ResizeAsk(Task& ask, const RefPtr<ResourceRequest>& request);
  absl::Status ResizeTask(Task& task, const ResourceRequest& request, bool force);
  // Takes what is free, ignoring quota. The rest overcommits the last kind in consumption order.
  Resources SelectForcedGrowth(const Task& task, const ResourceRequest& request,
                               const ResourceVector& growth);
  // Returns an error if growing by `added` would delay a promised start.
  absl::Status CheckReservation(const Task& task, const Resources& added) const;
  absl::Status MakeGrowthError(const Task& task, const ResourceVector& growth) const;

  ClusterState& state_;
  Accounting& accounting_;
  Stores& stores_;
};

}  // namespace allot
