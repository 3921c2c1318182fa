// The watched objects, and the queues of the records that need work.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "kubernetes/api/clock.h"
#include "kubernetes/cache/records.h"

namespace allot::kubernetes {

inline Time ToQueueTime(Clock::time_point time) {
  return std::chrono::floor<Time>(time.time_since_epoch());
}
inline Time GetQueueTime() { return ToQueueTime(Clock::now()); }

// Null if the key is absent.
template <class Map>
auto* FindOrNull(Map& map, absl::string_view key) {
  const auto entry = map.find(key);
  return entry == map.end() ? nullptr : &entry->second;
}

using NamespaceTable = absl::btree_map<std::string, NamespaceInfo>;

struct StorageTables {
  absl::flat_hash_map<std::string, ClaimInfo> claims;
  absl::node_hash_map<std::string, VolumeInfo> volumes;
  absl::flat_hash_map<std::string, StorageClassInfo> classes;
  // The CSI drivers that have had an attach limit on any node.
  absl::btree_set<std::string> limited_drivers;
};

// The Update methods are Informer handlers. They record a change and queue what it affects, and
// never call the allocator.
class ClusterCache {
 public:
  explicit ClusterCache(std::vector<std::string> scheduler_names)
      : scheduler_names_(std::move(scheduler_names)) {}

  void UpdatePod(const std::string& key, JsonView object);
  void UpdateNode(const std::string& name, JsonView object);
  void UpdateNamespace(const std::string& name, JsonView object);
  void UpdatePodGroup(const std::string& key, JsonView object);
  void UpdateClaim(const std::string& key, JsonView object);
  void UpdateVolume(const std::string& name, JsonView object);
  void UpdateStorageClass(const std::string& name, JsonView object);
  void UpdateCsiNode(const std::string& name, JsonView object);
  void UpdateVolumeAttachment(const std::string& name, JsonView object);

  Pod* FindPod(absl::string_view key);
  // Null also if the key now belongs to another pod.
  Pod* FindPod(absl::string_view key, absl::string_view uid);
  // Null unless the pod still has the placement `binding_id`.
  Pod* FindAssumedPod(absl::string_view key, uint64_t binding_id);
  void AddPlaceholder(PodInfo info, Gang& gang);
  void RemovePod(Pod& pod);

  void AssumePod(Pod& pod, const std::string& node_name);
  // Releases an assumed pod's placement, and has it submitted again.
  void UnassumePod(Pod& pod);
  // The same for the pods on `node` whose binding has not been sent.
  void UnassumeUnsentPods(Node& node);
  // Has the pod withdrawn from the allocator and submitted again.
  void ResubmitPod(Pod& pod);

  void MarkDirty(Pod& pod) { reconcile_queue.Set(pod, Time::zero()); }
  void MarkDirty(Gang& gang) { gang_queue.Set(gang, Time::zero()); }
  void MarkDirty(const Node& node) { dirty_nodes.insert(node.name); }
  // Marks the pods that the changes of storage objects since the last call may affect.
  void FlushStorageChanges();

  absl::flat_hash_map<absl::string_view, std::unique_ptr<Pod>> pods;  // by Pod::key
  absl::node_hash_map<std::string, Node> nodes;
  absl::node_hash_map<std::string, Gang> gangs;
  absl::flat_hash_map<std::string, int64_t> pod_group_sizes;
  NamespaceTable namespaces;
  StorageTables storage;

  std::vector<Submission> removed_submissions;  // of pods that no longer exist
  absl::btree_set<std::string> dirty_nodes;
  TimerQueue<Pod, &Pod::reconcile_timer> reconcile_queue;
  TimerQueue<Pod, &Pod::binding_timer> binding_queue;
  TimerQueue<Pod, &Pod::status_timer> status_queue;
  TimerQueue<Pod, &Pod::status_refresh_timer> status_refresh_queue;
  TimerQueue<Gang, &Gang::update_timer> gang_queue;

 private:
  Pod& CreatePod(const std::string& key);
  Node& GetOrCreateNode(const std::string& name);
  void SetNode(Pod& pod, Node* node);
  void SetGang(Pod& pod, Gang* gang);
  Gang* GetOrCreateGang(const Pod& pod);

  const std::vector<std::string> scheduler_names_;
  absl::flat_hash_set<Pod*> pods_with_claims_;
  absl::flat_hash_set<std::string> changed_claims_;
  // The node and the volume of each VolumeAttachment.
  absl::flat_hash_map<std::string, std::pair<std::string, AttachedVolume>> attachments_;
  bool has_storage_changed_ = false;
  uint64_t last_sequence_number_ = 0;  // for pods and for placements
};

}  // namespace allot::kubernetes
