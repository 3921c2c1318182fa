#include "kubernetes/scheduling/evictor.h"

#include <glog/logging.h>

#include "kubernetes/scheduling/pod_requests.h"

namespace allot::kubernetes {
namespace {

constexpr int kMaxEvictionAttempts = 4;

}  // namespace

void Evictor::Evict(const std::vector<Pod*>& pods, const char* reason, const std::string& message) {
  const auto batch = std::make_shared<Batch>(Batch{.reason = reason, .message = message});
  for (Pod* pod : pods) {
    if (pod->IsAssumed() && !pod->binding.was_sent) {
      cache_.UnassumePod(*pod);
    } else if (!pod->info.is_terminating) {
      batch->victims.emplace_back(pod->key, pod->info.uid);
    }
  }
  batch->is_dry_run = batch->victims.size() > 1;
  StartBatch(batch);
}

void Evictor::StartBatch(const std::shared_ptr<Batch>& batch) {
  batch->pending_count = batch->victims.size();
  for (size_t index = 0; index < batch->victims.size(); ++index) {
    queue_.emplace(Clock::now(), Attempt{batch, index});
  }
}

Pod* Evictor::FindVictim(const Batch& batch, size_t index) {
  Pod* pod = cache_.FindPod(batch.victims[index].first, batch.victims[index].second);
  return pod != nullptr && pod->node != nullptr && !pod->info.is_terminating ? pod : nullptr;
}

void Evictor::Tick() {
  while (!queue_.empty() && queue_.begin()->first <= Clock::now() && client_.HasCapacity()) {
    Send(queue_.extract(queue_.begin()).mapped());
  }
}

void Evictor::Send(const Attempt& attempt) {
  const Pod* pod = FindVictim(*attempt.batch, attempt.index);
  if (pod == nullptr) return CompleteAttempt(attempt);
  JsonObject options{{"preconditions", {{"uid", pod->info.uid}}}};
  if (attempt.batch->is_dry_run) options["dryRun"] = JsonArray{"All"};
  client_.Send({.method = "POST",
                .path = GetSubresourcePath(pod->info, "eviction"),
                .body = {{"apiVersion", "policy/v1"},
                         {"kind", "Eviction"},
                         {"metadata", {{"name", pod->info.name}}},
                         {"deleteOptions", options}}},
               [this, attempt, reference = GetReference(pod->info)](const ApiResponse& response) {
                 const Batch& batch = *attempt.batch;
                 if (response.ok() && !batch.is_dry_run) {
                   events_.RecordPodWarning(reference, batch.reason, batch.message);
                 }
                 HandleResponse(attempt, response);
               });
}

void Evictor::HandleResponse(Attempt attempt, const ApiResponse& response) {
  Pod* pod = FindVictim(*attempt.batch, attempt.index);
  if (response.ok() || response.status == 404 || pod == nullptr) return CompleteAttempt(attempt);
  const bool is_final =
      response.IsBlockedByDisruptionBudget() || (response.IsRejected() && response.status != 409);
  if (!is_final && ++attempt.failure_count < kMaxEvictionAttempts) {
    queue_.emplace(response.GetRetryTime(attempt.failure_count), attempt);
    return;
  }
  LOG(INFO) << "Cannot evict " << pod->key << ": " << response.FormatError();
  attempt.batch->has_refusal = true;
  if (pod->submission && std::exchange(pod->submission->is_victim, false)) {
    v1::RefuseEviction& refusal = *allocator_.AddEvent().mutable_refuse_eviction();
    refusal.set_framework(pod->submission->framework);
    refusal.set_task(pod->submission->task);
  }
  CompleteAttempt(attempt);
}

void Evictor::CompleteAttempt(const Attempt& attempt) {
  Batch& batch = *attempt.batch;
  if (--batch.pending_count > 0 || !std::exchange(batch.is_dry_run, false)) return;
  if (!batch.has_refusal) return StartBatch(attempt.batch);
  // Resubmission ends the others' status as victims without protecting them, as a refusal would.
  for (size_t index = 0; index < batch.victims.size(); ++index) {
    Pod* pod = FindVictim(batch, index);
    if (pod != nullptr && pod->submission && pod->submission->is_victim) cache_.ResubmitPod(*pod);
  }
}

}  // namespace allot::kubernetes
