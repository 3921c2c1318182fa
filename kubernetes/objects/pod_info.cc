#include "kubernetes/objects/pod_info.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

namespace allot::kubernetes {
namespace {

void AddResources(const ResourceList& addend, ResourceList& sum) {
  for (const auto& [name, amount] : addend) sum[name] += amount;
}

void UpdateMaximum(const ResourceList& candidate, ResourceList& maximum) {
  for (const auto& [name, amount] : candidate) maximum[name] = std::max(maximum[name], amount);
}

bool IsSidecar(JsonView container) { return container["restartPolicy"].AsStringView() == "Always"; }

// During a resize the kubelet may have allocated more than the spec now requests.
ResourceList ComputeResizableRequests(JsonView requests, JsonView status, bool is_infeasible) {
  if (!status["resources"].exists()) return ParseResourceList(requests);
  ResourceList result = is_infeasible ? ResourceList() : ParseResourceList(requests);
  UpdateMaximum(ParseResourceList(status["resources"]["requests"]), result);
  UpdateMaximum(ParseResourceList(status["allocatedResources"]), result);
  return result;
}

ResourceList ComputeEffectiveRequests(JsonView spec, JsonView status) {
  const bool is_infeasible =
      status["conditions"].FindElement("type", "PodResizePending")["reason"].AsStringView() ==
      "Infeasible";
  const auto get_requests = [&](JsonView container, JsonView statuses) {
    return ComputeResizableRequests(container["resources"]["requests"],
                                    statuses.FindElement("name", container["name"].AsStringView()),
                                    is_infeasible);
  };
  ResourceList total;  // first of the sidecars so far, then with the containers
  ResourceList init_peak;
  for (const JsonView container : spec["initContainers"].AsArray()) {
    if (IsSidecar(container)) {
      AddResources(get_requests(container, status["initContainerStatuses"]), total);
    } else {
      ResourceList concurrent = ParseResourceList(container["resources"]["requests"]);
      AddResources(total, concurrent);
      UpdateMaximum(concurrent, init_peak);
    }
  }
  for (const JsonView container : spec["containers"].AsArray()) {
    AddResources(get_requests(container, status["containerStatuses"]), total);
  }
  UpdateMaximum(init_peak, total);
  if (const JsonView pod_level = spec["resources"]["requests"]; pod_level.exists()) {
    for (const auto& [name, amount] : ComputeResizableRequests(pod_level, status, is_infeasible)) {
      if (name == "cpu" || name == "memory" || name.starts_with("hugepages-")) total[name] = amount;
    }
  }
  AddResources(ParseResourceList(spec["overhead"]), total);
  return total;
}

std::vector<HostPortUse> ParseHostPorts(JsonView spec) {
  std::vector<HostPortUse> uses;
  const auto add_ports = [&](JsonView container) {
    for (const JsonView port : container["ports"].AsArray()) {
      if (port["hostPort"].AsInteger() <= 0) continue;
      uses.push_back(
          {absl::StrCat(port["protocol"].AsStringView(), "/", port["hostPort"].AsInteger()),
           port["hostIP"].exists() ? port["hostIP"].AsString() : "0.0.0.0"});
    }
  };
  for (const JsonView container : spec["initContainers"].AsArray()) {
    if (IsSidecar(container)) add_ports(container);
  }
  for (const JsonView container : spec["containers"].AsArray()) add_ports(container);
  return uses;
}

void ParseVolumes(JsonView spec, PodInfo& info) {
  for (const JsonView volume : spec["volumes"].AsArray()) {
    if (const JsonView claim = volume["persistentVolumeClaim"]; claim.exists()) {
      info.claims.push_back({info.namespace_name + "/" + claim["claimName"].AsString()});
    } else if (volume["ephemeral"].exists()) {
      info.claims.push_back(
          {info.namespace_name + "/" + info.name + "-" + volume["name"].AsString(), true});
    }
    // These have rules about conflicts and attach limits of their own.
    for (const char* type : {"awsElasticBlockStore", "azureDisk", "cinder", "gcePersistentDisk",
                             "iscsi", "portworxVolume", "rbd", "vsphereVolume"}) {
      if (volume[type].exists()) {
        info.unsupported_feature = "an inline block-device volume: use a PersistentVolumeClaim";
      }
    }
  }
}

std::string FindFirstValue(JsonView metadata, std::initializer_list<absl::string_view> keys) {
  for (const absl::string_view key : keys) {
    const absl::string_view value = GetAnnotationOrLabel(metadata, key);
    if (!value.empty()) return std::string(value);
  }
  return "";
}

std::string ParseQueue(JsonView metadata) {
  const std::string queue = FindFirstValue(metadata, {"yunikorn.apache.org/queue"});
  // Other software uses the label "queue" too, so only a fully qualified name counts.
  const absl::string_view legacy_queue = metadata["labels"]["queue"].AsStringView();
  return queue.empty() && absl::StartsWith(legacy_queue, "root.") ? std::string(legacy_queue)
                                                                  : queue;
}

std::shared_ptr<const GangMetadata> ParseGangMetadata(JsonView metadata) {
  const JsonView annotations = metadata["annotations"];
  GangMetadata gang{.name = metadata["labels"]["scheduling.x-k8s.io/pod-group"].AsString()};
  if (gang.name.empty()) {
    gang.task_group = annotations["yunikorn.apache.org/task-group-name"].AsString();
    if (gang.task_group.empty()) return nullptr;
    gang.name = FindFirstValue(
        metadata, {"yunikorn.apache.org/app-id", "applicationId", "spark-app-selector"});
    gang.task_groups = annotations["yunikorn.apache.org/task-groups"].AsString();
    gang.policy_parameters =
        annotations["yunikorn.apache.org/schedulingPolicyParameters"].AsString();
  }
  gang.min_members = FindFirstValue(metadata, {"allot/min-members"});
  gang.required_topology = FindFirstValue(
      metadata, {"allot/required-topology", "kueue.x-k8s.io/podset-required-topology"});
  gang.preferred_topology = FindFirstValue(
      metadata, {"allot/preferred-topology", "kueue.x-k8s.io/podset-preferred-topology"});
  return std::make_shared<GangMetadata>(std::move(gang));
}

const char* FindUnsupportedFeature(JsonView metadata, JsonView spec) {
  if (!spec["resourceClaims"].AsArray().empty()) {
    return "spec.resourceClaims (dynamic resource allocation, DRA)";
  }
  if (spec["schedulingGroup"].exists() || spec["workloadRef"].exists() ||
      metadata["annotations"]["scheduling.k8s.io/group-name"].exists()) {
    if (!metadata["labels"]["scheduling.x-k8s.io/pod-group"].exists()) {
      return "this type of pod group: use the label scheduling.x-k8s.io/pod-group";
    }
  }
  return nullptr;
}

void ParseStatus(JsonView status, PodInfo& info) {
  const JsonView condition = status["conditions"].FindElement("type", "PodScheduled");
  info.start_time = status["startTime"].AsTime();
  if (condition["status"].AsStringView() == "False") {
    info.condition = {condition["reason"].AsString(), condition["message"].AsString()};
  } else if (!info.start_time) {
    info.start_time = condition["lastTransitionTime"].AsTime();
  }
  info.nominated_node = status["nominatedNodeName"].AsString();
}

}  // namespace

bool IsMarkedPreemptible(JsonView metadata) {
  return absl::EqualsIgnoreCase(GetAnnotationOrLabel(metadata, "allot/preemptible"), "true");
}

Quantities ToPodRequests(ResourceList resources) {
  resources["pods"] = 1000;
  return ToAllocatorQuantities(resources);
}

std::string ExtractPlacementJson(JsonView spec) {
  std::string text;
  for (const char* key : {"nodeSelector", "affinity", "tolerations", "topologySpreadConstraints"}) {
    if (!spec[key].exists()) continue;
    absl::StrAppend(&text, text.empty() ? "\"" : ",\"", key, "\":", spec[key].Serialize());
  }
  return absl::StrCat("{", text, "}");
}

PodInfo ParsePod(JsonView pod) {
  const JsonView metadata = pod["metadata"];
  const JsonView spec = pod["spec"];
  PodInfo info{.namespace_name = metadata["namespace"].AsString(),
               .name = metadata["name"].AsString(),
               .uid = metadata["uid"].AsString(),
               .resource_version = metadata["resourceVersion"].AsString(),
               .labels = ParseLabels(metadata["labels"]),
               .creation_time = metadata["creationTimestamp"].AsTime().value_or(absl::Now()),
               .scheduler_name = spec["schedulerName"].AsString(),
               .node_name = spec["nodeName"].AsString(),
               .requests = ToPodRequests(ComputeEffectiveRequests(spec, pod["status"])),
               .placement_json = ExtractPlacementJson(spec),
               .host_ports = ParseHostPorts(spec),
               .queue = ParseQueue(metadata),
               .gang = ParseGangMetadata(metadata),
               .unsupported_feature = FindUnsupportedFeature(metadata, spec),
               .priority = static_cast<int32_t>(spec["priority"].AsInteger()),
               .may_preempt = spec["preemptionPolicy"].AsStringView() != "Never",
               .is_preemptible = IsMarkedPreemptible(metadata),
               .is_loan = metadata["annotations"][kLoanAnnotation].AsStringView() == "true",
               .is_gated = !spec["schedulingGates"].AsArray().empty(),
               .is_terminating = metadata["deletionTimestamp"].exists()};
  if (const JsonView deadline = spec["activeDeadlineSeconds"]; deadline.exists()) {
    info.active_deadline_seconds = deadline.AsInteger();
  }
  ParseVolumes(spec, info);
  ParseStatus(pod["status"], info);
  return info;
}

}  // namespace allot::kubernetes
