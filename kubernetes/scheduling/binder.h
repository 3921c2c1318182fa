// Binds assumed pods to their nodes.
#pragma once

#include "kubernetes/scheduling/volume_binder.h"

namespace allot::kubernetes {

// A failed request may have been applied, and the retry of one that was gets a 409. So a pod keeps
// its capacity, and its binding is retried, until the watch shows it bound or deleted. Only
// repeated errors from the server release it.
class Binder {
 public:
  Binder(ApiClient& client, ClusterCache& cache)
      : client_(client), cache_(cache), volume_binder_(client, cache) {}

  // Sends the bindings that are due, as far as the client has capacity.
  void Tick();

 private:
  bool PrepareVolumes(Pod& pod);
  void SendBinding(Pod& pod);
  void HandleFailure(Pod& pod, const ApiResponse& response);
  void SetWaitReason(Pod& pod, WaitReason reason);

  ApiClient& client_;
  ClusterCache& cache_;
  VolumeBinder volume_binder_;
};

}  // namespace allot::kubernetes
