#pragma once

#include <allot/allocator.h>
#include <allot/protocol.pb.h>

#include <vector>

#include "messages/resource_reader.h"

namespace allot {

// Validates the events of one Request, and applies them to an Allocator. It handles those of
// events.proto, and refuses the others.
class EventApplier {
 public:
  explicit EventApplier(Allocator& allocator)
      : allocator_(allocator), reader_(allocator.catalog()) {}

  absl::Status Apply(const v1::Event& event);
  // Prefetches the data of the events that follow `index`.
  void PrefetchAfter(uint32_t index, const v1::Request& request) const;

 private:
  absl::Status Dispatch(const v1::Event& event);
  absl::Status AddAgent(const v1::AddAgent& message);
  absl::Status UpdateAgent(const v1::UpdateAgent& message);
  absl::Status GrowAgent(const v1::GrowAgent& message);
  absl::Status Operate(const v1::Operate& message);
  absl::Status Accept(const v1::Accept& message);
  absl::Status Restore(const v1::Task& message);
  absl::Status ReadSteps(const google::protobuf::RepeatedPtrField<v1::Step>& messages);
  absl::Status ReadStep(const v1::Step& message, Step& step);

  Allocator& allocator_;
  ResourceReader reader_;
  std::vector<Step> steps_;  // reused, to avoid allocations
};

}  // namespace allot
