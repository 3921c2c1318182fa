#include "kubernetes/objects/storage_info.h"

#include <absl/strings/str_split.h>

namespace allot::kubernetes {
namespace {

VolumeProperties ParseVolumeProperties(JsonView object, JsonView capacity) {
  const JsonView spec = object["spec"];
  const JsonView legacy_class =
      object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
  return {
      .storage_class = (legacy_class.exists() ? legacy_class : spec["storageClassName"]).AsString(),
      .attributes_class = spec["volumeAttributesClassName"].AsString(),
      .volume_mode = spec["volumeMode"].AsString(),
      .access_modes = spec["accessModes"].AsStrings(),
      .capacity = ParseQuantity(capacity["storage"].AsStringView()).value_or(0)};
}

// Volumes from before node affinity state their zones in labels, joined by "__".
void AddZoneLabels(VolumeInfo& volume) {
  for (const std::string level : {"zone", "region"}) {
    const std::string key = "topology.kubernetes.io/" + level;
    const std::string* value = FindLabel(volume.labels, key);
    if (!value) value = FindLabel(volume.labels, "failure-domain.beta.kubernetes.io/" + level);
    if (!value) continue;
    ConstraintGroups groups;
    AddConstraint(key, v1::Constraint::IN, absl::StrSplit(*value, "__"), *groups.Add());
    AddConstraint(key, v1::Constraint::ABSENT, {}, *groups.Add());
    volume.node_affinity = IntersectGroups(volume.node_affinity, groups);
  }
}

}  // namespace

ClaimInfo ParseClaim(JsonView claim) {
  const JsonView metadata = claim["metadata"];
  const JsonView spec = claim["spec"];
  ClaimInfo info{.uid = metadata["uid"].AsString(),
                 .resource_version = metadata["resourceVersion"].AsString(),
                 .properties = ParseVolumeProperties(claim, spec["resources"]["requests"]),
                 .volume_name = spec["volumeName"].AsString(),
                 .selected_node = metadata["annotations"][kSelectedNodeAnnotation].AsString(),
                 .is_usable = !metadata["deletionTimestamp"].exists() &&
                              claim["status"]["phase"].AsStringView() != "Lost"};
  info.is_bound = !info.volume_name.empty() &&
                  metadata["annotations"]["pv.kubernetes.io/bind-completed"].exists();
  if (spec["selector"].exists()) AddLabelSelector(spec["selector"], info.selector);
  for (const JsonView owner : metadata["ownerReferences"].AsArray()) {
    if (owner["controller"].AsBool()) info.owner_uid = owner["uid"].AsString();
  }
  return info;
}

VolumeInfo ParseVolume(JsonView volume) {
  const JsonView metadata = volume["metadata"];
  const JsonView spec = volume["spec"];
  VolumeInfo info{.resource_version = metadata["resourceVersion"].AsString(),
                  .labels = ParseLabels(metadata["labels"]),
                  .properties = ParseVolumeProperties(volume, spec["capacity"]),
                  .node_affinity =
                      ParseNodeSelectorTerms(spec["nodeAffinity"]["required"]["nodeSelectorTerms"]),
                  .csi_driver = spec["csi"]["driver"].AsString(),
                  .is_available = !metadata["deletionTimestamp"].exists() &&
                                  volume["status"]["phase"].AsStringView() == "Available"};
  if (const JsonView claim = spec["claimRef"]; claim.exists()) {
    info.claim_key = claim["namespace"].AsString() + "/" + claim["name"].AsString();
    info.claim_uid = claim["uid"].AsString();
  }
  AddZoneLabels(info);
  return info;
}

StorageClassInfo ParseStorageClass(JsonView storage_class) {
  const std::string provisioner = storage_class["provisioner"].AsString();
  return {.provisioner = provisioner == "kubernetes.io/no-provisioner" ? "" : provisioner,
          .allowed_topologies = ParseNodeSelectorTerms(storage_class["allowedTopologies"]),
          .waits_for_consumer =
              storage_class["volumeBindingMode"].AsStringView() == "WaitForFirstConsumer"};
}

bool CanBindVolume(const VolumeInfo& volume, const ClaimInfo& claim) {
  const VolumeProperties& provided = volume.properties;
  const VolumeProperties& requested = claim.properties;
  const auto is_provided = [&](const std::string& mode) {
    return std::ranges::count(provided.access_modes, mode) > 0;
  };
  return volume.is_available && volume.claim_key.empty() &&
         provided.storage_class == requested.storage_class &&
         provided.attributes_class == requested.attributes_class &&
         provided.volume_mode == requested.volume_mode && provided.capacity >= requested.capacity &&
         std::ranges::all_of(requested.access_modes, is_provided) &&
         MatchesLabels(claim.selector, volume.labels);
}

}  // namespace allot::kubernetes
