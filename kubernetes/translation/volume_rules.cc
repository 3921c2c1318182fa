#include "kubernetes/translation/volume_rules.h"

#include "base/status.h"
#include "kubernetes/translation/placement_rules.h"

namespace allot::kubernetes {
namespace {

constexpr int64_t kUnlimitedAttachments = 1'000'000;

// The disjunction of the volumes' node affinities. The usual terms, "KEY in VALUES", are merged.
ConstraintGroups UniteNodeAffinities(
    const std::vector<std::pair<std::string, const VolumeInfo*>>& volumes) {
  ConstraintGroups groups;
  absl::btree_map<std::string, absl::btree_set<std::string>> values_by_key;
  for (const auto& [name, volume] : volumes) {
    if (volume->node_affinity.empty()) return {};
    for (const v1::AllConstraints& group : volume->node_affinity) {
      if (group.all_size() == 1 && group.all(0).test() == v1::Constraint::IN) {
        const v1::Constraint& constraint = group.all(0);
        values_by_key[constraint.key()].insert(constraint.values().begin(),
                                               constraint.values().end());
      } else {
        *groups.Add() = group;
      }
    }
  }
  for (const auto& [key, values] : values_by_key) {
    AddConstraint(key, v1::Constraint::IN, {values.begin(), values.end()}, *groups.Add());
  }
  return groups;
}

// Errors complete the sentence "The claim KEY ...".
absl::StatusOr<ConstraintGroups> ComputeUnboundClaimAffinity(const std::string& key,
                                                             const ClaimInfo& claim,
                                                             const StorageTables& storage) {
  const StorageClassInfo* storage_class =
      FindOrNull(storage.classes, claim.properties.storage_class);
  if (storage_class == nullptr || !storage_class->waits_for_consumer) {
    return FailedPreconditionError("is not bound");
  }
  ConstraintGroups groups;
  if (!claim.selected_node.empty()) {
    AddConstraint(kNodeNameKey, v1::Constraint::IN, {claim.selected_node}, *groups.Add());
    return groups;
  }
  const auto candidates = FindCandidateVolumes(key, claim, storage);
  const bool is_reserved = !claim.volume_name.empty() ||
                           (!candidates.empty() && !candidates.front().second->claim_key.empty());
  const bool can_provision = !storage_class->provisioner.empty() && !is_reserved;
  if (candidates.empty()) {
    if (can_provision) return storage_class->allowed_topologies;
    return FailedPreconditionError("is not bound, and no available PersistentVolume matches it");
  }
  if (can_provision && storage_class->allowed_topologies.empty()) return groups;
  groups = UniteNodeAffinities(candidates);
  if (can_provision && !groups.empty()) groups.MergeFrom(storage_class->allowed_topologies);
  return groups;
}

absl::StatusOr<ConstraintGroups> ComputeClaimAffinity(const PodInfo& pod,
                                                      const ClaimReference& reference,
                                                      const StorageTables& storage) {
  const ClaimInfo* claim = FindOrNull(storage.claims, reference.key);
  if (claim == nullptr) return NotFoundError("does not exist");
  if (!claim->is_usable) return FailedPreconditionError("is being deleted or has lost its volume");
  if (reference.is_ephemeral && claim->owner_uid != pod.uid) {
    return FailedPreconditionError("was not created for this pod");
  }
  if (!claim->is_bound) return ComputeUnboundClaimAffinity(reference.key, *claim, storage);
  const VolumeInfo* volume = FindOrNull(storage.volumes, claim->volume_name);
  if (volume != nullptr) return volume->node_affinity;
  return NotFoundError("is bound to the volume ", claim->volume_name, ", which does not exist");
}

}  // namespace

VolumeUsage ComputeVolumeUsage(const PodInfo& pod, const StorageTables& storage) {
  VolumeUsage usage;
  for (const ClaimReference& reference : pod.claims) {
    const ClaimInfo* claim = FindOrNull(storage.claims, reference.key);
    if (claim == nullptr) continue;
    if (std::ranges::count(claim->properties.access_modes, "ReadWriteOncePod") > 0) {
      usage.exclusive_claims.push_back(reference.key);
    }
    AttachedVolume attached;
    if (const VolumeInfo* volume = FindOrNull(storage.volumes, claim->volume_name)) {
      attached = {volume->csi_driver, claim->volume_name};
    } else if (const auto* found = FindOrNull(storage.classes, claim->properties.storage_class)) {
      attached = {found->provisioner, reference.key};
    }
    if (storage.limited_drivers.contains(attached.driver) &&
        std::ranges::count(usage.volumes, attached) == 0) {
      usage.volumes.push_back(std::move(attached));
    }
  }
  return usage;
}

absl::StatusOr<ConstraintGroups> ComputeVolumeAffinity(const PodInfo& pod,
                                                       const StorageTables& storage) {
  ConstraintGroups result;
  for (const ClaimReference& reference : pod.claims) {
    const absl::StatusOr<ConstraintGroups> groups = ComputeClaimAffinity(pod, reference, storage);
    if (!groups.ok()) {
      return FailedPreconditionError("The claim ", reference.key, " ", groups.status().message(),
                                     ".");
    }
    if (static_cast<size_t>(result.size()) * groups->size() > kMaxConstraintGroups) {
      return OutOfRangeError("The node affinity of the pod's volumes has more than ",
                             kMaxConstraintGroups, " combinations of terms.");
    }
    result = IntersectGroups(result, *groups);
  }
  return result;
}

std::vector<std::pair<std::string, const VolumeInfo*>> FindCandidateVolumes(
    const std::string& claim_key, const ClaimInfo& claim, const StorageTables& storage) {
  std::vector<std::pair<std::string, const VolumeInfo*>> candidates;
  for (const auto& [name, volume] : storage.volumes) {
    if (volume.claim_key == claim_key &&
        (volume.claim_uid.empty() || volume.claim_uid == claim.uid)) {
      return {{name, &volume}};
    }
    if (claim.volume_name.empty() && CanBindVolume(volume, claim)) {
      candidates.emplace_back(name, &volume);
    }
  }
  std::ranges::sort(candidates, {}, [](const auto& candidate) {
    return std::tie(candidate.second->properties.capacity, candidate.first);
  });
  return candidates;
}

std::string GetAttachResourceName(const std::string& driver) {
  return "attachable-volumes/" + driver;
}

void AddAttachRequests(const std::vector<AttachedVolume>& volumes, Quantities& requests) {
  for (const AttachedVolume& volume : volumes) {
    const std::string name = GetAttachResourceName(volume.driver);
    const auto request = std::ranges::find(requests, name, &Quantity::name);
    (request != requests.end() ? *request : requests.emplace_back(name)).amount += kUnit;
  }
}

Quantities ComputeAttachCapacity(const Node& node,
                                 const absl::btree_set<std::string>& limited_drivers) {
  absl::btree_map<std::string, int64_t> totals(node.attach_limits.begin(),
                                               node.attach_limits.end());
  const auto add_to_total = [&](const AttachedVolume& volume, int64_t count) {
    if (const auto total = totals.find(volume.driver); total != totals.end())
      total->second += count;
  };
  absl::btree_set<AttachedVolume> distinct(node.attachments.begin(), node.attachments.end());
  for (const Pod* pod : node.pods) {
    distinct.insert(pod->volumes.begin(), pod->volumes.end());
    for (const AttachedVolume& volume : pod->volumes) add_to_total(volume, 1);
  }
  for (const AttachedVolume& volume : distinct) add_to_total(volume, -1);
  Quantities capacity;
  for (const std::string& driver : limited_drivers) {
    const int64_t count = totals.try_emplace(driver, kUnlimitedAttachments).first->second;
    if (count > 0) capacity.push_back({GetAttachResourceName(driver), count * kUnit});
  }
  return capacity;
}

}  // namespace allot::kubernetes
