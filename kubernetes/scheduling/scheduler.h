// All the state of one term as the leader.
#pragma once

#include <list>

#include "kubernetes/api/informer.h"
#include "kubernetes/scheduling/binder.h"
#include "kubernetes/scheduling/gang_tracker.h"
#include "kubernetes/scheduling/policy_manager.h"
#include "kubernetes/scheduling/reconciler.h"
#include "kubernetes/scheduling/status_reporter.h"

namespace allot::kubernetes {

// It registers callbacks with `client`, which must not be polled after it is destroyed.
class Scheduler {
 public:
  Scheduler(ApiClient& client, AllocatorClient& allocator, std::vector<std::string> scheduler_names,
            const std::string& policy_namespace);

  // Passes the changes since the last call to the allocator, runs it if that may place something,
  // and sends no request.
  void Schedule();
  // Sends the lists and the writes that are due.
  void SendRequests();

 private:
  bool IsSynced() const;
  void ApplyOptions();
  void Reconcile();
  void HandleUpdates(const v1::Updates& updates);
  void HandleEvictions(const v1::Updates& updates);
  Pod* FindSubmittedPod(const std::string& framework, const std::string& task);

  AllocatorClient& allocator_;
  ClusterCache cache_;
  EventRecorder events_;
  PolicyManager policy_;
  Reconciler reconciler_;
  Evictor evictor_;
  GangTracker gangs_;
  Binder binder_;
  StatusReporter status_reporter_;
  std::list<Informer> informers_;

  std::optional<Options> options_;  // the allocator's
  Time run_time_{};                 // when the next run is due, if nothing changes
  uint64_t event_count_at_run_ = 0;
  Time cleanup_time_{};
};

}  // namespace allot::kubernetes
