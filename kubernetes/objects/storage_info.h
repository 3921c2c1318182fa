// The fields of the storage objects that scheduling depends on.
#pragma once

#include "kubernetes/objects/quantity.h"
#include "kubernetes/objects/selectors.h"

namespace allot::kubernetes {

inline constexpr char kSelectedNodeAnnotation[] = "volume.kubernetes.io/selected-node";

// What a claim requests, or what a volume provides.
struct VolumeProperties {
  std::string storage_class;
  std::string attributes_class;
  std::string volume_mode;
  std::vector<std::string> access_modes;
  absl::int128 capacity = 0;
};

struct ClaimInfo {
  std::string uid;
  std::string resource_version;
  std::string owner_uid;
  VolumeProperties properties;
  v1::AllConstraints selector;
  std::string volume_name;
  std::string selected_node;
  bool is_bound = false;
  bool is_usable = true;  // neither Lost nor being deleted
};

struct VolumeInfo {
  std::string resource_version;
  Labels labels;
  VolumeProperties properties;
  ConstraintGroups node_affinity;
  std::string csi_driver;
  // Of its claimRef.
  std::string claim_key;
  std::string claim_uid;
  bool is_available = false;
};

struct StorageClassInfo {
  std::string provisioner;  // empty if it provisions no volumes
  ConstraintGroups allowed_topologies;
  bool waits_for_consumer = false;
};

// A volume that counts against its driver's attach limit.
struct AttachedVolume {
  std::string driver;
  std::string id;  // the PersistentVolume's name or, until there is one, the claim's key

  auto operator<=>(const AttachedVolume&) const = default;
};

ClaimInfo ParseClaim(JsonView claim);
VolumeInfo ParseVolume(JsonView volume);
StorageClassInfo ParseStorageClass(JsonView storage_class);

// Whether `volume` is free, and satisfies the unbound `claim`.
bool CanBindVolume(const VolumeInfo& volume, const ClaimInfo& claim);

}  // namespace allot::kubernetes
