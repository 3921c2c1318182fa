#pragma once

#include "allocator/events/validation.h"

namespace allot {

// Implements the methods of Allocator that add and remove asks and tasks.
class TaskEvents {
 public:
  TaskEvents(ClusterState& state, Stores& stores) : state_(state), stores_(stores) {}

  absl::Status Ask(const AskSpec& spec);
  absl::Status Restore(const RestoredTask& spec);
  absl::Status Update(absl::string_view framework_id, absl::string_view task_id,
                      const TaskUpdate& update);
  absl::Status RefuseEviction(absl::string_view framework_id, absl::string_view task_id);
  absl::Status Requeue(absl::string_view framework_id, absl::string_view task_id);
  absl::Status Finish(absl::string_view framework_id, absl::string_view task_id);
  absl::Status RecordFinished(const FinishedTask& task);

 private:
  ClusterState& state_;
  Stores& stores_;
};

// Validates the size of an ask or a resize.
absl::StatusOr<RefPtr<ResourceRequest>> InternRequest(const Quantities& size, Catalog& catalog,
                                                      PendingQueue& pending);

}  // namespace allot
