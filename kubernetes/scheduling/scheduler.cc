#include "kubernetes/scheduling/scheduler.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <glog/logging.h>

#include "kubernetes/api/leader_elector.h"
#include "kubernetes/translation/roles.h"
#include "kubernetes/translation/volume_rules.h"

namespace allot::kubernetes {
namespace {

// An idle framework is kept for a while, for the run times that the allocator has learned from it.
constexpr std::chrono::hours kFrameworkCleanupInterval{1};

}  // namespace

Scheduler::Scheduler(ApiClient& client, AllocatorClient& allocator,
                     std::vector<std::string> scheduler_names, const std::string& policy_namespace)
    : allocator_(allocator),
      cache_(std::move(scheduler_names)),
      events_(client),
      policy_(client, allocator, events_),
      reconciler_(cache_, allocator),
      evictor_(client, cache_, allocator, events_),
      gangs_(cache_, evictor_),
      binder_(client, cache_),
      status_reporter_(client, cache_, allocator, events_) {
  using Update = void (ClusterCache::*)(const std::string&, JsonView);
  const auto watch = [&](Informer::Collection collection, Update update) {
    informers_.emplace_back(client, std::move(collection), std::bind_front(update, &cache_));
  };
  watch({"/api/v1/namespaces"}, &ClusterCache::UpdateNamespace);
  watch({"/api/v1/nodes"}, &ClusterCache::UpdateNode);
  // A pod that finishes arrives as a deletion.
  watch({"/api/v1/pods", "status.phase!=Succeeded,status.phase!=Failed"}, &ClusterCache::UpdatePod);
  watch({"/api/v1/persistentvolumeclaims"}, &ClusterCache::UpdateClaim);
  watch({"/api/v1/persistentvolumes"}, &ClusterCache::UpdateVolume);
  watch({"/apis/storage.k8s.io/v1/storageclasses"}, &ClusterCache::UpdateStorageClass);
  watch({"/apis/storage.k8s.io/v1/csinodes"}, &ClusterCache::UpdateCsiNode);
  watch({"/apis/storage.k8s.io/v1/volumeattachments"}, &ClusterCache::UpdateVolumeAttachment);
  watch({.path = "/apis/scheduling.x-k8s.io/v1alpha1/podgroups", .is_optional = true},
        &ClusterCache::UpdatePodGroup);
  informers_.emplace_back(
      client,
      Informer::Collection{"/api/v1/namespaces/" + policy_namespace + "/configmaps",
                           absl::StrCat("metadata.name=", kObjectName)},
      [this](const std::string&, JsonView object) { policy_.UpdateConfigMap(object); });
}

// While a watch is down, the cache may lack pods that other schedulers have bound.
bool Scheduler::IsSynced() const { return std::ranges::all_of(informers_, &Informer::is_synced); }

void Scheduler::Schedule() {
  if (!IsSynced()) return;
  if (!options_) {
    policy_.LoadSavedPolicy();
    ApplyOptions();
  }
  reconciler_.ReconcileNodes();
  policy_.ApplyChanges();
  ApplyOptions();

  const Time now = GetQueueTime();
  if (now >= cleanup_time_) {
    reconciler_.RemoveIdleFrameworks();
    cleanup_time_ = now + kFrameworkCleanupInterval;
  }
  Reconcile();
  if (now < run_time_ && allocator_.event_count() == event_count_at_run_) return;
  allocator_.RunAllocation();
  event_count_at_run_ = allocator_.event_count();
  run_time_ = GetQueueTime() + std::min<Duration>(options_->interval, std::chrono::seconds(1));
  for (const Parcel<v1::Updates>& updates : allocator_.TakeUpdates()) HandleUpdates(*updates);
  reconciler_.EndRecovery();
  gangs_.Tick();
}

// An allocator's options are fixed, so a change replaces the allocator.
void Scheduler::ApplyOptions() {
  Options options = policy_.options();
  for (const std::string& driver : cache_.storage.limited_drivers) {
    options.exclude.push_back(GetAttachResourceName(driver));
  }
  if (options == options_ && !policy_.needs_reset()) return;
  allocator_.Reset(options);
  options_ = std::move(options);
  reconciler_.ForgetSubmissions();
  policy_.ReapplyPolicy();
}

// Each step can make records dirty for the others.
void Scheduler::Reconcile() {
  cache_.FlushStorageChanges();
  gangs_.Tick();
  while (!cache_.dirty_nodes.empty() || !cache_.removed_submissions.empty() ||
         cache_.reconcile_queue.next_deadline() <= GetQueueTime()) {
    allocator_.AdvanceClock();
    reconciler_.ReconcileNodes();
    gangs_.Tick();
    reconciler_.ReconcilePods();
  }
}

Pod* Scheduler::FindSubmittedPod(const std::string& framework, const std::string& task) {
  Pod* pod = cache_.FindPod(GetPodKey(framework, task));
  return pod != nullptr && pod->submission ? pod : nullptr;
}

void Scheduler::HandleUpdates(const v1::Updates& updates) {
  for (const v1::Task& placement : updates.placements()) {
    Pod& pod = *CHECK_NOTNULL(FindSubmittedPod(placement.framework(), placement.task()));
    pod.is_loan = placement.loan();
    pod.nominated_node.clear();
    cache_.AssumePod(pod, placement.agent());
    cache_.status_queue.Set(pod, kNever);
    run_time_ = Time::zero();  // a placement can satisfy another pod's affinity
  }
  for (const v1::Nomination& nomination : updates.nominations()) {
    if (Pod* pod = FindSubmittedPod(nomination.framework(), nomination.task())) {
      pod->nominated_node = nomination.agent();
      cache_.status_queue.Set(*pod, GetQueueTime());
    }
  }
  HandleEvictions(updates);
}

void Scheduler::HandleEvictions(const v1::Updates& updates) {
  absl::btree_map<std::string, std::vector<Pod*>> victims_by_message;
  for (const v1::Eviction& eviction : updates.evictions()) {
    Pod* pod = FindSubmittedPod(eviction.framework(), eviction.task());
    // The kubelet enforces activeDeadlineSeconds, and keeps the pod with its status.
    if (pod == nullptr || eviction.reason() == v1::Eviction::TIME_LIMIT) continue;
    pod->submission->is_victim = true;
    victims_by_message[absl::StrCat(
                           "Preempted for the pod ",
                           GetPodKey(eviction.for_framework(), eviction.for_task()),
                           " of the role ", eviction.for_role(), ", by the policy ",
                           absl::AsciiStrToLower(v1::Eviction::Reason_Name(eviction.reason())),
                           ".")]
        .push_back(pod);
  }
  for (const auto& [message, victims] : victims_by_message) {
    evictor_.Evict(victims, "Preempted", message);
  }
}

void Scheduler::SendRequests() {
  for (Informer& informer : informers_) informer.Tick();
  if (!IsSynced()) return;
  policy_.SaveValidText();
  evictor_.Tick();
  status_reporter_.Tick();
  events_.Tick();
  binder_.Tick();
}

}  // namespace allot::kubernetes
