#include "kubernetes/scheduling/binder.h"

#include <glog/logging.h>

#include "kubernetes/scheduling/pod_requests.h"

namespace allot::kubernetes {
namespace {

constexpr std::chrono::milliseconds kGangPollInterval{100};
constexpr std::chrono::milliseconds kVolumePollInterval{500};
constexpr int kMaxBindingAttempts = 4;
// How long a pod is not submitted after those attempts, or avoids a node that its volumes ruled
// out.
constexpr std::chrono::seconds kPlacementBackoff{10};

}  // namespace

void Binder::Tick() {
  const Time now = GetQueueTime();
  while (client_.HasCapacity()) {
    Pod* pod = cache_.binding_queue.PopDue(now);
    if (pod == nullptr) return;
    if (pod->binding.is_abandoned) {
      pod->excluded_nodes.clear();
      pod->backoff_end_time = now + kPlacementBackoff;
      cache_.UnassumePod(*pod);
    } else if (!pod->binding.was_sent && !pod->info.claims.empty() && !PrepareVolumes(*pod)) {
      continue;
    } else if (pod->gang != nullptr && !pod->gang->may_bind && !pod->binding.was_sent) {
      cache_.binding_queue.Set(*pod, now + kGangPollInterval);
    } else {
      SendBinding(*pod);
    }
  }
}

// Returns whether the volumes are ready. If not, the pod is queued again or has lost its placement.
bool Binder::PrepareVolumes(Pod& pod) {
  const VolumeBinder::Progress progress = volume_binder_.PrepareVolumes(pod);
  const bool is_ready = progress == VolumeBinder::Progress::kReady;
  if (std::exchange(pod.binding.awaits_volumes, !is_ready) == is_ready && pod.gang != nullptr) {
    cache_.MarkDirty(*pod.gang);
  }
  if (progress == VolumeBinder::Progress::kNodeUnsuitable) {
    pod.excluded_nodes.push_back(pod.node->name);
    pod.backoff_end_time = GetQueueTime() + kPlacementBackoff;
    cache_.UnassumePod(pod);
  } else if (!is_ready) {
    SetWaitReason(
        pod, {kWaitingForVolume,
              "Its volumes are being bound or provisioned for the node " + pod.node->name + "."});
    cache_.binding_queue.Set(pod, GetQueueTime() + kVolumePollInterval);
  }
  return is_ready;
}

void Binder::SendBinding(Pod& pod) {
  JsonObject metadata{{"name", pod.info.name}, {"uid", pod.info.uid}};
  // The server copies a Binding's annotations to the pod in the same write.
  if (pod.is_loan) metadata["annotations"] = {{kLoanAnnotation, "true"}};
  pod.binding.was_sent = true;
  client_.Send({.method = "POST",
                .path = GetSubresourcePath(pod.info, "binding"),
                .body = {{"apiVersion", "v1"},
                         {"kind", "Binding"},
                         {"metadata", std::move(metadata)},
                         {"target", {{"kind", "Node"}, {"name", pod.node->name}}}}},
               [this, key = pod.key, id = pod.binding.id](const ApiResponse& response) {
                 Pod* assumed = response.ok() ? nullptr : cache_.FindAssumedPod(key, id);
                 if (assumed != nullptr) HandleFailure(*assumed, response);
               });
}

void Binder::HandleFailure(Pod& pod, const ApiResponse& response) {
  BindingState& binding = pod.binding;
  LOG_IF(WARNING, response.status != 429)
      << "Cannot bind " << pod.key << ": " << response.FormatError();
  cache_.binding_queue.Set(pod, ToQueueTime(response.GetRetryTime(++binding.failure_count)));
  if (pod.gang != nullptr) cache_.MarkDirty(*pod.gang);
  const bool is_server_error =
      response.status >= 500 ||
      (response.IsRejected() && response.status != 404 && response.status != 409);
  if (!is_server_error) return;
  binding.is_abandoned = binding.failure_count >= kMaxBindingAttempts;
  SetWaitReason(pod, {kBindingFailed, "The binding failed with " + response.FormatError()});
}

void Binder::SetWaitReason(Pod& pod, WaitReason reason) {
  if (reason == pod.wait_reason) return;
  pod.wait_reason = std::move(reason);
  cache_.status_queue.Set(pod, GetQueueTime());
}

}  // namespace allot::kubernetes
