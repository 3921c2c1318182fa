#include "kubernetes/scheduling/event_recorder.h"

#include <glog/logging.h>

namespace allot::kubernetes {
namespace {

constexpr std::chrono::milliseconds kEventInterval{100};
constexpr int kEventBurstSize = 25;
constexpr size_t kMaxQueuedEvents = 300;

ApiRequest BuildEventRequest(const ObjectReference& object, const char* type, const char* reason,
                             const std::string& message) {
  const std::string now = FormatTimestamp(absl::Now());
  return {.method = "POST",
          .path = "/api/v1/namespaces/" + object.namespace_name + "/events",
          .body = {{"metadata", {{"generateName", object.name + "-"}}},
                   {"involvedObject",
                    {{"apiVersion", "v1"},
                     {"kind", object.kind},
                     {"namespace", object.namespace_name},
                     {"name", object.name},
                     {"uid", object.uid}}},
                   {"type", type},
                   {"reason", reason},
                   {"message", message},
                   {"source", {{"component", "allot"}}},
                   {"firstTimestamp", now},
                   {"lastTimestamp", now},
                   {"count", 1}}};
}

}  // namespace

void EventRecorder::RecordPodWarning(const ObjectReference& pod, const char* reason,
                                     const std::string& message) {
  if (queue_.size() >= kMaxQueuedEvents) return;
  queue_.push_back(BuildEventRequest(pod, "Warning", reason, message));
}

void EventRecorder::RecordUrgentEvent(const ObjectReference& object, const char* type,
                                      const char* reason, const std::string& message) {
  queue_.push_front(BuildEventRequest(object, type, reason, message));
}

void EventRecorder::Tick() {
  const Clock::time_point now = Clock::now();
  while (!queue_.empty() && send_time_ <= now && client_.HasCapacity()) {
    send_time_ = std::max(send_time_, now - kEventBurstSize * kEventInterval) + kEventInterval;
    client_.Send(std::move(queue_.front()), [](const ApiResponse& response) {
      LOG_IF(WARNING, !response.ok()) << "Cannot write an Event: " << response.FormatError();
    });
    queue_.pop_front();
  }
}

}  // namespace allot::kubernetes
