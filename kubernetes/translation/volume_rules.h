// What a pod's claims require of its node.
#pragma once

#include "kubernetes/cache/cluster_cache.h"

namespace allot::kubernetes {

struct VolumeUsage {
  std::vector<AttachedVolume> volumes;        // distinct, of drivers that have an attach limit
  std::vector<std::string> exclusive_claims;  // ReadWriteOncePod
};

VolumeUsage ComputeVolumeUsage(const PodInfo& pod, const StorageTables& storage);

// The nodes from which all the pod's claims are or can become accessible. Fails, with a sentence
// for the pod's condition, if the pod must wait on any node.
absl::StatusOr<ConstraintGroups> ComputeVolumeAffinity(const PodInfo& pod,
                                                       const StorageTables& storage);

// The existing volumes that an unbound claim may use, smallest first: the one whose claimRef names
// it, or else the free ones that satisfy it.
std::vector<std::pair<std::string, const VolumeInfo*>> FindCandidateVolumes(
    const std::string& claim_key, const ClaimInfo& claim, const StorageTables& storage);

// An attach limit is a resource, of which a pod requests one for each of its volumes.
std::string GetAttachResourceName(const std::string& driver);
void AddAttachRequests(const std::vector<AttachedVolume>& volumes, Quantities& requests);
// The node's totals. They offset the volumes that its pods share, and those that are attached with
// no pod, so that the free amount is the limit less the number of distinct volumes.
Quantities ComputeAttachCapacity(const Node& node,
                                 const absl::btree_set<std::string>& limited_drivers);

}  // namespace allot::kubernetes
