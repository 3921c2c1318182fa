// Writes Events, at a limited rate.
#pragma once

#include <deque>

#include "kubernetes/api/api_client.h"

namespace allot::kubernetes {

struct ObjectReference {
  const char* kind;
  std::string namespace_name;
  std::string name;
  std::string uid;
};

// Events are best effort: one that fails is not retried.
class EventRecorder {
 public:
  explicit EventRecorder(ApiClient& client) : client_(client) {}

  // Dropped if too many are queued.
  void RecordPodWarning(const ObjectReference& pod, const char* reason, const std::string& message);
  // Goes ahead of the pods' events. `type` is "Normal" or "Warning".
  void RecordUrgentEvent(const ObjectReference& object, const char* type, const char* reason,
                         const std::string& message);
  void Tick();

 private:
  ApiClient& client_;
  std::deque<ApiRequest> queue_;
  Clock::time_point send_time_;  // of the next event, at the sustained rate
};

}  // namespace allot::kubernetes
