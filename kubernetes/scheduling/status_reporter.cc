#include "kubernetes/scheduling/status_reporter.h"

#include <absl/strings/str_cat.h>

#include "kubernetes/scheduling/pod_requests.h"
#include "kubernetes/translation/explanation.h"

namespace allot::kubernetes {
namespace {

// Leaves most of the pipeline to bindings.
constexpr size_t kMaxPatchesInFlight = 12;
// Of one Tick(): an explanation may visit every node.
constexpr std::chrono::milliseconds kExplanationTimeBudget{20};
constexpr std::chrono::milliseconds kRefreshSpacing{20};
constexpr int kRefreshBurstSize = 10;

constexpr std::chrono::milliseconds kRefreshInterval{500};
// Without any event an explanation can still change, as timeouts expire.
constexpr std::chrono::seconds kMaxExplanationAge{10};

bool NeedsCondition(const Pod& pod) {
  return pod.IsPending() && !pod.is_placeholder && !(pod.IsAssumed() && pod.wait_reason.empty());
}

}  // namespace

void StatusReporter::Tick() {
  const Time now = GetQueueTime();
  while (request_count_ < kMaxPatchesInFlight && client_.HasCapacity() &&
         GetQueueTime() < now + kExplanationTimeBudget) {
    if (Pod* pod = cache_.status_queue.PopDue(now)) {
      Report(*pod, /*is_refresh=*/false);
      continue;
    }
    Pod* pod = refresh_time_ <= now ? cache_.status_refresh_queue.PopDue(now) : nullptr;
    if (pod == nullptr) return;
    Refresh(*pod, now);
  }
}

void StatusReporter::Refresh(Pod& pod, Time now) {
  if (!NeedsCondition(pod)) return;
  if (pod.status.explained_event_count == allocator_.event_count() &&
      now < pod.status.explanation_time + kMaxExplanationAge) {
    return cache_.status_refresh_queue.Set(pod, now + kRefreshInterval);
  }
  refresh_time_ =
      std::max(refresh_time_, now - kRefreshBurstSize * kRefreshSpacing) + kRefreshSpacing;
  Report(pod, /*is_refresh=*/true);
}

WaitReason StatusReporter::ExplainPod(const Pod& pod) {
  if (!pod.wait_reason.empty()) return pod.wait_reason;
  if (const Gang* gang = pod.gang;
      gang != nullptr && !gang->start_time && gang->members.size() < gang->settings.min_members) {
    return {kWaitingForGang,
            absl::StrCat("The gang ", gang->key, " has ", gang->members.size(), " of the ",
                         gang->settings.min_members, " members that it needs to start.")};
  }
  if (pod.IsAssumed() || !pod.submission) return {};
  absl::StatusOr<v1::Explanation> explanation =
      allocator_.Explain(pod.submission->framework, pod.submission->task);
  return explanation.ok() ? ToWaitReason(*std::move(explanation), pod.info) : WaitReason();
}

void StatusReporter::Report(Pod& pod, bool is_refresh) {
  if (!NeedsCondition(pod)) return;
  const Time now = GetQueueTime();
  StatusState& state = pod.status;
  if (state.is_in_flight) return cache_.status_queue.Set(pod, now + kRefreshSpacing);
  cache_.status_refresh_queue.Set(pod, now + kRefreshInterval);
  state.explanation_time = now;
  state.explained_event_count = allocator_.event_count();
  const WaitReason reason = ExplainPod(pod);
  if (reason.empty()) return;
  const bool has_same_node = pod.nominated_node == pod.info.nominated_node;
  if (has_same_node && reason == pod.info.condition) return;
  // On a busy cluster the details of a message change all the time.
  if (is_refresh && has_same_node && reason.reason == pod.info.condition.reason &&
      now < state.patch_time + ComputeBackoff(state.patch_count)) {
    state.explained_event_count = 0;
    return;
  }
  SendPatch(pod, reason);
}

// Without the resourceVersion, a patch that is overtaken by a binding would turn the bound pod's
// condition back to False.
void StatusReporter::SendPatch(Pod& pod, const WaitReason& reason) {
  JsonObject condition{{"type", "PodScheduled"},
                       {"status", "False"},
                       {"reason", reason.reason},
                       {"message", reason.message}};
  if (pod.info.condition.empty()) condition["lastTransitionTime"] = FormatTimestamp(absl::Now());
  JsonObject status{{"nominatedNodeName", pod.nominated_node}};
  status["conditions"].emplace_array().emplace_back(std::move(condition));
  pod.status.is_in_flight = true;
  pod.status.patch_time = GetQueueTime();
  ++pod.status.patch_count;
  ++request_count_;
  client_.Send(
      {.method = "PATCH",
       .path = GetSubresourcePath(pod.info, "status"),
       .body = {{"metadata", {{"resourceVersion", pod.info.resource_version}}},
                {"status", std::move(status)}}},
      [this, key = pod.key, uid = pod.info.uid, reason,
       is_new_reason = reason.reason != pod.info.condition.reason](const ApiResponse& response) {
        --request_count_;
        Pod* patched = cache_.FindPod(key, uid);
        if (patched == nullptr) return;
        patched->status.is_in_flight = false;
        if (!response.ok()) {
          const Clock::time_point retry_time = response.GetRetryTime(patched->status.patch_count);
          cache_.status_queue.Set(*patched, ToQueueTime(retry_time));
        } else if (is_new_reason) {
          events_.RecordPodWarning(GetReference(patched->info), "FailedScheduling", reason.message);
        }
      });
}

}  // namespace allot::kubernetes
