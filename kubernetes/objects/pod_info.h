// The fields of a Pod that scheduling depends on.
#pragma once

#include <memory>

#include "kubernetes/objects/labels.h"
#include "kubernetes/objects/quantity.h"

namespace allot::kubernetes {

inline constexpr char kLoanAnnotation[] = "allot/loan";

// The reason and the message of a PodScheduled=False condition. Both are empty if there is none.
struct WaitReason {
  std::string reason;
  std::string message;

  bool empty() const { return reason.empty(); }
  bool operator==(const WaitReason&) const = default;
};

// Only the first tells an autoscaler to add nodes.
inline constexpr char kUnschedulable[] = "Unschedulable";
inline constexpr char kQuotaExceeded[] = "QuotaExceeded";
inline constexpr char kWaitingForGang[] = "WaitingForGang";
inline constexpr char kWaitingForVolume[] = "WaitingForVolume";
inline constexpr char kBindingFailed[] = "BindingFailed";
inline constexpr char kUnsupported[] = "Unsupported";
inline constexpr char kInvalidPod[] = "InvalidPod";

struct HostPortUse {
  std::string port;  // "TCP/80"
  std::string ip;    // "0.0.0.0" for all
};

struct ClaimReference {
  std::string key;
  bool is_ephemeral = false;  // must be owned by the pod
};

// A pod's labels and annotations about its gang, not yet validated.
struct GangMetadata {
  std::string name;  // of a PodGroup, or of a YuniKorn application
  std::string min_members;
  std::string required_topology;
  std::string preferred_topology;
  // YuniKorn's. `task_group` is empty in a PodGroup.
  std::string task_group;
  std::string task_groups;
  std::string policy_parameters;
};

struct PodInfo {
  std::string namespace_name;
  std::string name;
  std::string uid;
  std::string resource_version;
  Labels labels;
  absl::Time creation_time;

  std::string scheduler_name;
  std::string node_name;
  Quantities requests;  // effective, with pods:1
  // A JSON object with nodeSelector, affinity, tolerations and topologySpreadConstraints. It stays
  // text because its translation depends on namespaces, which change.
  std::string placement_json;
  std::vector<HostPortUse> host_ports;
  std::vector<ClaimReference> claims;
  std::string queue;
  std::shared_ptr<const GangMetadata> gang;
  const char* unsupported_feature = nullptr;
  std::optional<int64_t> active_deadline_seconds;
  int32_t priority = 0;
  bool may_preempt = true;
  bool is_preemptible = false;
  bool is_loan = false;
  bool is_gated = false;
  bool is_terminating = false;

  std::optional<absl::Time> start_time;  // or the time of its binding
  WaitReason condition;
  std::string nominated_node;
};

PodInfo ParsePod(JsonView pod);
// `spec` is a pod's spec or a YuniKorn task group.
std::string ExtractPlacementJson(JsonView spec);
// Whether a Pod's or a Namespace's metadata has allot/preemptible: "true".
bool IsMarkedPreemptible(JsonView metadata);
// Adds pods:1.
Quantities ToPodRequests(ResourceList resources);

}  // namespace allot::kubernetes
