// Binds or provisions the WaitForFirstConsumer claims of an assumed pod.
#pragma once

#include "kubernetes/api/api_client.h"
#include "kubernetes/cache/cluster_cache.h"

namespace allot::kubernetes {

class VolumeBinder {
 public:
  // From best to worst.
  enum class Progress : uint8_t { kReady, kWaiting, kNodeUnsuitable };

  VolumeBinder(ApiClient& client, ClusterCache& cache) : client_(client), cache_(cache) {}

  // Starts the writes that the pod's claims still need on its node. Call it until it is not
  // kWaiting.
  Progress PrepareVolumes(Pod& pod);

 private:
  struct Write;

  Progress PlanClaim(Pod& pod, const std::string& key, std::vector<Write>& writes) const;
  void Send(Write write, Pod& pod);

  ApiClient& client_;
  ClusterCache& cache_;
  // The claims and the volumes with a write in flight. Only a claim's key has a slash.
  absl::flat_hash_set<std::string> busy_keys_;
};

}  // namespace allot::kubernetes
