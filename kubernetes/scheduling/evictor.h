// Ends pods through the Eviction API, which obeys disruption budgets.
#pragma once

#include "kubernetes/cache/cluster_cache.h"
#include "kubernetes/scheduling/allocator_client.h"
#include "kubernetes/scheduling/event_recorder.h"

namespace allot::kubernetes {

class Evictor {
 public:
  Evictor(ApiClient& client, ClusterCache& cache, AllocatorClient& allocator, EventRecorder& events)
      : client_(client), cache_(cache), allocator_(allocator), events_(events) {}

  // Evicts pods that are only worth evicting together: several are first tried in a dry run, and
  // none is evicted if one is refused. The allocator learns of each refusal, and chooses again.
  // `reason` and `message` are for each pod's Event.
  void Evict(const std::vector<Pod*>& pods, const char* reason, const std::string& message);
  void Tick();

 private:
  struct Batch {
    std::vector<std::pair<std::string, std::string>> victims;  // key and UID
    const char* reason;
    std::string message;
    bool is_dry_run = false;
    size_t pending_count = 0;
    bool has_refusal = false;
  };
  struct Attempt {
    std::shared_ptr<Batch> batch;
    size_t index = 0;
    int failure_count = 0;
  };

  void StartBatch(const std::shared_ptr<Batch>& batch);
  Pod* FindVictim(const Batch& batch, size_t index);
  void Send(const Attempt& attempt);
  void HandleResponse(Attempt attempt, const ApiResponse& response);
  void CompleteAttempt(const Attempt& attempt);

  ApiClient& client_;
  ClusterCache& cache_;
  AllocatorClient& allocator_;
  EventRecorder& events_;
  std::multimap<Clock::time_point, Attempt> queue_;
};

}  // namespace allot::kubernetes
