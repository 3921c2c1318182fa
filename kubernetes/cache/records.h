// The scheduler's record of each pod, node and gang.
#pragma once

#include <absl/container/flat_hash_set.h>
#include <allot/time.h>

#include "base/timer_queue.h"
#include "kubernetes/objects/node_info.h"
#include "kubernetes/objects/pod_info.h"
#include "kubernetes/objects/storage_info.h"

namespace allot::kubernetes {

struct Gang;
struct Node;

// The progress of an assumed pod towards its binding.
struct BindingState {
  uint64_t id = 0;  // tells this placement from the pod's earlier ones
  int failure_count = 0;
  bool was_sent = false;  // so the pod may be bound already
  bool awaits_volumes = false;
  bool is_abandoned = false;                  // the placement is released when its timer expires
  std::vector<std::string> annotated_claims;  // with this node as their selected node
};

// When a pending pod's condition was last computed and written.
struct StatusState {
  Time explanation_time{};
  uint64_t explained_event_count = 0;  // AllocatorClient::event_count() at that time
  Time patch_time{};
  int patch_count = 0;
  bool is_in_flight = false;
};

// What the allocator was last told about a pod.
struct Submission {
  std::string framework;
  std::string task;
  Quantities size;
  size_t labels_hash = 0;
  size_t task_hash = 0;  // of the other fields that matter once it has a node
  size_t ask_hash = 0;   // of all the fields but the size
  bool is_preemptible = false;
  bool is_terminating = false;
  bool is_victim = false;
  bool is_stale = false;  // to be submitted again, even if nothing differs
};

struct Pod {
  // Placed by the allocator, and not yet seen bound.
  bool IsAssumed() const { return node != nullptr && info.node_name.empty(); }
  // The oldest pod has the smallest key.
  std::pair<absl::Time, uint64_t> GetAgeKey() const {
    return {info.creation_time, sequence_number};
  }
  bool IsBound() const { return !info.node_name.empty(); }
  // This scheduler has to find it a node, or has found one that it is not yet bound to.
  bool IsPending() const {
    return is_managed && !IsBound() && !info.is_gated && !info.is_terminating;
  }

  std::string key;
  uint64_t sequence_number = 0;  // of its arrival; creation times are in whole seconds
  PodInfo info;
  bool is_managed = false;      // it names this scheduler
  bool is_placeholder = false;  // reserves capacity for a gang member; not an API object
  bool is_loan = false;
  Node* node = nullptr;  // where it is assumed or bound
  std::optional<Submission> submission;
  int restore_refusal_count = 0;
  std::vector<AttachedVolume> volumes;

  Gang* gang = nullptr;
  bool is_surplus = false;  // beyond the minMember of its YuniKorn task group

  BindingState binding;
  // Until `backoff_end_time` it avoids `excluded_nodes` or, if there are none, is not submitted.
  Time backoff_end_time{};
  std::vector<std::string> excluded_nodes;

  WaitReason wait_reason;  // one that the allocator does not know of
  std::string nominated_node;
  StatusState status;

  Timer reconcile_timer;
  Timer binding_timer;
  Timer status_timer;
  Timer status_refresh_timer;
};

struct Node {
  std::string name;
  std::optional<NodeInfo> info;  // none if only other objects refer to it
  std::vector<Pod*> pods;        // assumed or bound
  std::vector<std::pair<std::string, int64_t>> attach_limits;  // by CSI driver
  std::vector<AttachedVolume> attachments;                     // from VolumeAttachments

  // What the allocator was last told. The host name is empty if it has no such agent.
  std::string submitted_hostname;
  size_t submitted_hash = 0;
  bool is_active = true;
  bool was_update_refused = false;
};

// What all the members of a gang are submitted with.
struct GangSettings {
  uint32_t min_members = 0;                   // 0 if the members are not scheduled as a gang
  std::optional<int64_t> time_limit_seconds;  // the longest of the members'
  std::string required_topology;
  std::string preferred_topology;
  WaitReason error;
  // Only of task groups, before the start: surplus members wait.
  bool blocks_surplus = false;
  // Only of task groups, after the start: too few members remain for the allocator to complete it.
  bool is_dissolved = false;

  bool operator==(const GangSettings&) const = default;
};

struct Gang {
  std::string key;
  absl::flat_hash_set<Pod*> members;  // pending or bound, not terminating; with placeholders
  GangSettings settings;
  bool may_bind = false;
  // Since when min_members have been bound at once. Cleared when none is bound.
  std::optional<absl::Time> start_time;
  bool is_new = true;  // before its first update
  std::optional<Time> incomplete_since;
  Timer update_timer;
};

}  // namespace allot::kubernetes
