#include "kubernetes/cache/cluster_cache.h"

#include <absl/strings/match.h>

namespace allot::kubernetes {
namespace {

template <class Map, class Parser>
void UpdateEntry(Map& map, const std::string& key, JsonView object, Parser parse) {
  if (object.exists()) {
    map.insert_or_assign(key, parse(object));
  } else {
    map.erase(key);
  }
}

}  // namespace

Pod* ClusterCache::FindPod(absl::string_view key) {
  const std::unique_ptr<Pod>* pod = FindOrNull(pods, key);
  return pod == nullptr ? nullptr : pod->get();
}

Pod* ClusterCache::FindPod(absl::string_view key, absl::string_view uid) {
  Pod* pod = FindPod(key);
  return pod != nullptr && pod->info.uid == uid ? pod : nullptr;
}

Pod* ClusterCache::FindAssumedPod(absl::string_view key, uint64_t binding_id) {
  Pod* pod = FindPod(key);
  return pod != nullptr && pod->binding.id == binding_id ? pod : nullptr;
}

Pod& ClusterCache::CreatePod(const std::string& key) {
  auto owner = std::make_unique<Pod>(key, ++last_sequence_number_);
  Pod& pod = *owner;
  pods.emplace(pod.key, std::move(owner));
  return pod;
}

void ClusterCache::UpdatePod(const std::string& key, JsonView object) {
  Pod* existing = FindPod(key);
  // A pod loses its node only if etcd was restored from a backup.
  if (existing != nullptr && (existing->info.uid != object["metadata"]["uid"].AsStringView() ||
                              (existing->IsBound() && !object["spec"]["nodeName"].exists()))) {
    RemovePod(*std::exchange(existing, nullptr));
  }
  if (!object.exists()) return;
  PodInfo info = ParsePod(object);
  const bool is_managed = std::ranges::count(scheduler_names_, info.scheduler_name) > 0;
  if (!is_managed && info.node_name.empty()) return;

  Pod& pod = existing != nullptr ? *existing : CreatePod(key);
  const bool is_resized = pod.info.requests != info.requests;
  pod.info = std::move(info);
  pod.is_managed = is_managed;
  pod.is_loan |= pod.IsBound() && pod.info.is_loan;
  if (pod.IsBound()) {
    Node& node = GetOrCreateNode(pod.info.node_name);
    const bool is_unexpected = pod.node != &node;
    if (is_unexpected) {
      SetNode(pod, &node);
      ResubmitPod(pod);
    }
    pod.binding = {};
    pod.wait_reason = {};
    binding_queue.Set(pod, kNever);
    if (is_unexpected || is_resized) UnassumeUnsentPods(node);
  } else if (pod.IsAssumed() && (!pod.IsPending() || (is_resized && !pod.binding.was_sent))) {
    UnassumePod(pod);
  }
  SetGang(pod, GetOrCreateGang(pod));
  if (!pod.info.claims.empty()) pods_with_claims_.insert(&pod);
  MarkDirty(pod);
}

void ClusterCache::AddPlaceholder(PodInfo info, Gang& gang) {
  Pod& pod = CreatePod(info.namespace_name + "/" + info.name);
  pod.info = std::move(info);
  pod.is_managed = pod.is_placeholder = true;
  SetGang(pod, &gang);
}

void ClusterCache::RemovePod(Pod& pod) {
  SetNode(pod, nullptr);
  SetGang(pod, nullptr);
  if (pod.submission) removed_submissions.push_back(*std::move(pod.submission));
  reconcile_queue.Set(pod, kNever);
  binding_queue.Set(pod, kNever);
  status_queue.Set(pod, kNever);
  status_refresh_queue.Set(pod, kNever);
  pods_with_claims_.erase(&pod);
  pods.erase(pods.find(pod.key));
}

void ClusterCache::AssumePod(Pod& pod, const std::string& node_name) {
  SetNode(pod, &GetOrCreateNode(node_name));
  pod.binding = {.id = ++last_sequence_number_, .awaits_volumes = !pod.info.claims.empty()};
  if (!pod.is_placeholder) binding_queue.Set(pod, GetQueueTime());
}

void ClusterCache::UnassumePod(Pod& pod) {
  SetNode(pod, nullptr);
  pod.binding = {};
  pod.is_loan = false;
  binding_queue.Set(pod, kNever);
  ResubmitPod(pod);
}

void ClusterCache::UnassumeUnsentPods(Node& node) {
  for (Pod* pod : std::vector(node.pods)) {
    if (pod->IsAssumed() && !pod->binding.was_sent) UnassumePod(*pod);
  }
}

void ClusterCache::ResubmitPod(Pod& pod) {
  if (pod.submission) pod.submission->is_stale = true;
  MarkDirty(pod);
}

Node& ClusterCache::GetOrCreateNode(const std::string& name) {
  const auto [entry, is_new] = nodes.try_emplace(name);
  if (is_new) entry->second.name = name;
  return entry->second;
}

void ClusterCache::SetNode(Pod& pod, Node* node) {
  for (const Node* affected : {pod.node, node}) {
    if (affected != nullptr && (!pod.volumes.empty() || !affected->info || !affected->is_active)) {
      MarkDirty(*affected);
    }
  }
  if (pod.node != nullptr) std::erase(pod.node->pods, &pod);
  if (node != nullptr) node->pods.push_back(&pod);
  pod.node = node;
  if (pod.gang != nullptr) MarkDirty(*pod.gang);
}

Gang* ClusterCache::GetOrCreateGang(const Pod& pod) {
  const GangMetadata* metadata = pod.info.gang.get();
  if (!metadata || !pod.is_managed || pod.info.is_gated || pod.info.is_terminating) return nullptr;
  const std::string key =
      pod.info.namespace_name + (metadata->task_group.empty() ? "/" : "/app:") + metadata->name;
  return &gangs.try_emplace(key, key).first->second;
}

void ClusterCache::SetGang(Pod& pod, Gang* gang) {
  if (gang != nullptr) MarkDirty(*gang);
  if (pod.gang == gang) return;
  if (pod.gang != nullptr) {
    pod.gang->members.erase(&pod);
    MarkDirty(*pod.gang);
  }
  if (gang != nullptr) gang->members.insert(&pod);
  pod.gang = gang;
  pod.is_surplus = gang != nullptr && !pod.is_placeholder && !pod.info.gang->task_group.empty();
  MarkDirty(pod);
}

void ClusterCache::UpdateNode(const std::string& name, JsonView object) {
  Node& node = GetOrCreateNode(name);
  std::optional<NodeInfo> info = object.exists() ? std::optional(ParseNode(object)) : std::nullopt;
  if (info == node.info) return;
  node.info = std::move(info);
  UnassumeUnsentPods(node);
  MarkDirty(node);
}

void ClusterCache::UpdateNamespace(const std::string& name, JsonView object) {
  const NamespaceInfo* previous = FindOrNull(namespaces, name);
  if (previous != nullptr && object.exists() && *previous == ParseNamespace(object)) return;
  UpdateEntry(namespaces, name, object, ParseNamespace);
  for (const auto& [key, pod] : pods) {
    if (pod->reconcile_timer.due == Time::zero()) continue;
    if (pod->info.namespace_name == name ||
        absl::StrContains(pod->info.placement_json, "namespaceSelector")) {
      MarkDirty(*pod);
    }
  }
}

void ClusterCache::UpdatePodGroup(const std::string& key, JsonView object) {
  UpdateEntry(pod_group_sizes, key, object,
              [](JsonView group) { return group["spec"]["minMember"].AsInteger(); });
  if (Gang* gang = FindOrNull(gangs, key)) MarkDirty(*gang);
}

void ClusterCache::UpdateClaim(const std::string& key, JsonView object) {
  UpdateEntry(storage.claims, key, object, ParseClaim);
  changed_claims_.insert(key);
}

void ClusterCache::UpdateVolume(const std::string& name, JsonView object) {
  UpdateEntry(storage.volumes, name, object, ParseVolume);
  if (object.exists()) changed_claims_.insert(storage.volumes.at(name).claim_key);
  has_storage_changed_ = true;
}

void ClusterCache::UpdateStorageClass(const std::string& name, JsonView object) {
  UpdateEntry(storage.classes, name, object, ParseStorageClass);
  has_storage_changed_ = true;
}

void ClusterCache::FlushStorageChanges() {
  if (!has_storage_changed_ && changed_claims_.empty()) return;
  const auto has_changed = [&](const ClaimReference& claim) {
    return changed_claims_.contains(claim.key);
  };
  for (Pod* pod : pods_with_claims_) {
    if ((has_storage_changed_ && pod->node == nullptr) ||
        std::ranges::any_of(pod->info.claims, has_changed)) {
      MarkDirty(*pod);
    }
  }
  has_storage_changed_ = false;
  changed_claims_.clear();
}

void ClusterCache::UpdateCsiNode(const std::string& name, JsonView object) {
  Node& node = GetOrCreateNode(name);
  node.attach_limits.clear();
  for (const JsonView driver : object["spec"]["drivers"].AsArray()) {
    const JsonView limit = driver["allocatable"]["count"];
    if (!limit.exists()) continue;
    node.attach_limits.emplace_back(driver["name"].AsString(), limit.AsInteger());
    storage.limited_drivers.insert(driver["name"].AsString());
  }
  MarkDirty(node);
}

void ClusterCache::UpdateVolumeAttachment(const std::string& name, JsonView object) {
  if (const auto previous = attachments_.extract(name)) {
    Node& node = GetOrCreateNode(previous.mapped().first);
    node.attachments.erase(std::ranges::find(node.attachments, previous.mapped().second));
    MarkDirty(node);
  }
  const JsonView spec = object["spec"];
  const AttachedVolume volume{spec["attacher"].AsString(),
                              spec["source"]["persistentVolumeName"].AsString()};
  if (volume.id.empty()) return;
  Node& node = GetOrCreateNode(spec["nodeName"].AsString());
  node.attachments.push_back(volume);
  attachments_.try_emplace(name, node.name, volume);
  MarkDirty(node);
}

}  // namespace allot::kubernetes
