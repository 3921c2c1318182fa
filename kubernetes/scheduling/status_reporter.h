// Writes why each pod waits, and its nominated node, to its status.
#pragma once

#include "kubernetes/cache/cluster_cache.h"
#include "kubernetes/scheduling/allocator_client.h"
#include "kubernetes/scheduling/event_recorder.h"

namespace allot::kubernetes {

// A pod in the cache's status_queue is explained as soon as possible. It is explained again, at a
// limited rate, after the allocator's state has changed, and is patched only if the result differs.
class StatusReporter {
 public:
  StatusReporter(ApiClient& client, ClusterCache& cache, AllocatorClient& allocator,
                 EventRecorder& events)
      : client_(client), cache_(cache), allocator_(allocator), events_(events) {}

  // Call it after a run, so that the asks that still wait do not fit.
  void Tick();

 private:
  WaitReason ExplainPod(const Pod& pod);
  void Refresh(Pod& pod, Time now);
  void Report(Pod& pod, bool is_refresh);
  void SendPatch(Pod& pod, const WaitReason& reason);

  ApiClient& client_;
  ClusterCache& cache_;
  AllocatorClient& allocator_;
  EventRecorder& events_;
  size_t request_count_ = 0;  // in flight
  Time refresh_time_{};       // of the next refresh, at the sustained rate
};

}  // namespace allot::kubernetes
