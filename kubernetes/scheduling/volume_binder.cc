#include "kubernetes/scheduling/volume_binder.h"

#include <glog/logging.h>

#include "kubernetes/translation/volume_rules.h"

namespace allot::kubernetes {

struct VolumeBinder::Write {
  std::string claim_key;
  std::string volume_name;  // an existing volume; empty to have one provisioned
};

VolumeBinder::Progress VolumeBinder::PrepareVolumes(Pod& pod) {
  if (!pod.node->info || !ComputeVolumeAffinity(pod.info, cache_.storage).ok()) {
    return Progress::kNodeUnsuitable;
  }
  // Nothing is written unless the node suits all the claims.
  std::vector<Write> writes;
  Progress progress = Progress::kReady;
  for (const ClaimReference& claim : pod.info.claims) {
    progress = std::max(progress, PlanClaim(pod, claim.key, writes));
  }
  if (progress == Progress::kNodeUnsuitable) return progress;
  for (Write& write : writes) Send(std::move(write), pod);
  return progress;
}

VolumeBinder::Progress VolumeBinder::PlanClaim(Pod& pod, const std::string& key,
                                               std::vector<Write>& writes) const {
  const StorageTables& storage = cache_.storage;
  const Node& node = *pod.node;
  const auto is_accessible = [&](const ConstraintGroups& groups) {
    return MatchesNode(groups, node.name, node.info->labels);
  };
  const auto wait_if = [](bool is_suitable) {
    return is_suitable ? Progress::kWaiting : Progress::kNodeUnsuitable;
  };
  const ClaimInfo& claim = storage.claims.at(key);
  if (claim.is_bound) {
    const bool is_suitable = is_accessible(storage.volumes.at(claim.volume_name).node_affinity);
    return is_suitable ? Progress::kReady : Progress::kNodeUnsuitable;
  }
  if (busy_keys_.contains(key) || std::ranges::count(writes, key, &Write::claim_key) > 0) {
    return Progress::kWaiting;
  }
  if (!claim.selected_node.empty()) return wait_if(claim.selected_node == node.name);
  // A provisioner removes the annotation to have another node chosen.
  if (std::ranges::count(pod.binding.annotated_claims, key) > 0) return Progress::kNodeUnsuitable;

  for (const auto& [name, volume] : FindCandidateVolumes(key, claim, storage)) {
    if (!volume->claim_key.empty()) return wait_if(is_accessible(volume->node_affinity));
    if (is_accessible(volume->node_affinity) && !busy_keys_.contains(name) &&
        std::ranges::count(writes, name, &Write::volume_name) == 0) {
      writes.push_back({key, name});
      return Progress::kWaiting;
    }
  }
  const StorageClassInfo& storage_class = storage.classes.at(claim.properties.storage_class);
  writes.push_back({key});
  return wait_if(!storage_class.provisioner.empty() &&
                 is_accessible(storage_class.allowed_topologies));
}

// Each write is conditional on the cached version, so its response is the next version. That goes
// into the cache unless the watch has been faster.
void VolumeBinder::Send(Write write, Pod& pod) {
  const ClaimInfo& claim = cache_.storage.claims.at(write.claim_key);
  const std::string& namespace_name = pod.info.namespace_name;
  const std::string claim_name = write.claim_key.substr(namespace_name.size() + 1);
  std::string version = claim.resource_version;
  ApiRequest request{.method = "PATCH"};
  if (write.volume_name.empty()) {
    request.path = "/api/v1/namespaces/" + namespace_name + "/persistentvolumeclaims/" + claim_name;
    request.body = {{"metadata",
                     {{"resourceVersion", version},
                      {"annotations", {{kSelectedNodeAnnotation, pod.node->name}}}}}};
  } else {
    version = cache_.storage.volumes.at(write.volume_name).resource_version;
    request.path = "/api/v1/persistentvolumes/" + write.volume_name;
    request.body = {{"metadata",
                     {{"resourceVersion", version},
                      {"annotations", {{"pv.kubernetes.io/bound-by-controller", "yes"}}}}},
                    {"spec",
                     {{"claimRef",
                       {{"apiVersion", "v1"},
                        {"kind", "PersistentVolumeClaim"},
                        {"namespace", namespace_name},
                        {"name", claim_name},
                        {"uid", claim.uid}}}}}};
  }
  busy_keys_.insert({write.claim_key, write.volume_name});
  client_.Send(std::move(request), [this, write = std::move(write), version, key = pod.key,
                                    id = pod.binding.id](const ApiResponse& response) {
    busy_keys_.erase(write.claim_key);
    busy_keys_.erase(write.volume_name);
    const Json object = ParseJson(response.body).value_or(nullptr);
    if (!response.ok() || !object.is_object()) {
      LOG(WARNING) << "Cannot bind the claim " << write.claim_key << ": " << response.FormatError();
      return;
    }
    const auto is_current = [&](const auto* info) {
      return info != nullptr && info->resource_version == version;
    };
    if (!write.volume_name.empty()) {
      if (is_current(FindOrNull(cache_.storage.volumes, write.volume_name))) {
        cache_.UpdateVolume(write.volume_name, object);
      }
      return;
    }
    if (is_current(FindOrNull(cache_.storage.claims, write.claim_key))) {
      cache_.UpdateClaim(write.claim_key, object);
    }
    if (Pod* owner = cache_.FindAssumedPod(key, id)) {
      owner->binding.annotated_claims.push_back(write.claim_key);
    }
  });
}

}  // namespace allot::kubernetes
