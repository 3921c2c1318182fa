// Brings the allocator's agents, frameworks, asks and tasks up to date with the cache.
#pragma once

#include "kubernetes/cache/cluster_cache.h"
#include "kubernetes/scheduling/allocator_client.h"

namespace allot::kubernetes {

// It is level-triggered: for each dirty record it computes what the allocator should have, and
// sends the difference from what it last sent.
class Reconciler {
 public:
  Reconciler(ClusterCache& cache, AllocatorClient& allocator)
      : cache_(cache), allocator_(allocator) {}

  void ReconcileNodes();
  // May make nodes and pods dirty again.
  void ReconcilePods();
  // After AllocatorClient::Reset(): has everything submitted again.
  void ForgetSubmissions();
  // Until the first call, the only asks are the placeholders of running gangs, so that the first
  // run gives them back the capacity that they had under the previous leader.
  void EndRecovery();
  // Removes the frameworks that have no pod.
  void RemoveIdleFrameworks();

 private:
  struct PodTranslation;

  void ReconcileNode(Node& node);
  void RemoveAgent(Node& node);
  void SubmitAgent(Node& node, const v1::AddAgent& agent);

  PodTranslation TranslatePod(Pod& pod);
  void ReconcilePlacedPod(Pod& pod);
  void UpdateTask(Pod& pod, const PodTranslation& translation);
  void RestoreTask(Pod& pod, PodTranslation& translation);
  void ReconcilePendingPod(Pod& pod);
  WaitReason SubmitAsk(Pod& pod);
  WaitReason BuildAsk(const Pod& pod, PodTranslation& translation, v1::Ask& ask) const;
  void Resize(Pod& pod, const Quantities& size);

  void RecordSubmission(Pod& pod, PodTranslation& translation);
  void ReleaseSubmission(const Submission& submission);
  void Finish(const Submission& submission);
  void Withdraw(Pod& pod);
  double GetSecondsSince(absl::Time time) const;

  ClusterCache& cache_;
  AllocatorClient& allocator_;
  absl::flat_hash_map<std::string, size_t> submission_counts_;  // by framework
  bool is_recovering_ = true;
};

}  // namespace allot::kubernetes
