#include "kubernetes/scheduling/reconciler.h"

#include <absl/strings/str_cat.h>
#include <allot/translate.h>
#include <glog/logging.h>

#include "kubernetes/translation/placement_rules.h"
#include "kubernetes/translation/roles.h"
#include "kubernetes/translation/volume_rules.h"

namespace allot::kubernetes {
namespace {

// Until a refused ask is submitted again.
constexpr std::chrono::seconds kRefusalBackoff{10};

template <class Message>
size_t HashMessages(const google::protobuf::RepeatedPtrField<Message>& messages) {
  std::string bytes;
  for (const Message& message : messages) message.AppendToString(&bytes);
  return absl::HashOf(bytes);
}

// Null if the pod is scheduled by itself.
const Gang* GetEffectiveGang(const Pod& pod) {
  if (pod.gang == nullptr || pod.is_surplus || pod.gang->settings.min_members == 0) return nullptr;
  return pod.gang->settings.is_dissolved && pod.node == nullptr ? nullptr : pod.gang;
}

// Sets the fields that v1::Ask and v1::Task have in common, but for the ids.
template <class Message>
void SetCommonFields(const Pod& pod, const Gang* gang, Message& message) {
  message.set_priority(pod.info.priority);
  // A gang's waiting members must share one limit.
  const std::optional<int64_t> deadline = gang != nullptr && pod.node == nullptr
                                              ? gang->settings.time_limit_seconds
                                              : pod.info.active_deadline_seconds;
  if (deadline) message.set_time_limit_seconds(static_cast<double>(*deadline));
  if (gang == nullptr) return;
  message.set_gang(gang->key);
  message.set_min_members(gang->settings.min_members);
  message.mutable_rules()->set_required_topology(gang->settings.required_topology);
  message.mutable_rules()->set_preferred_topology(gang->settings.preferred_topology);
}

template <class Message>
Message& SetTaskIds(const Submission& submission, Message* message) {
  message->set_framework(submission.framework);
  message->set_task(submission.task);
  return *message;
}

// Whatever keeps a pending pod from being submitted, before its rules are translated.
WaitReason CheckAdmission(const Pod& pod, const RoleChoice& role) {
  if (pod.info.unsupported_feature != nullptr) {
    return {kUnsupported,
            absl::StrCat("allot does not support ", pod.info.unsupported_feature, ".")};
  }
  if (!role.error.empty()) return {kInvalidPod, role.error};
  for (const auto& [name, amount] : pod.info.requests) {
    if (amount <= limits::kMaxAmount) continue;
    return {kInvalidPod, absl::StrCat("The request for ", name, " exceeds the limit of ",
                                      IsMeasuredInBytes(name) ? FormatBytes(limits::kMaxAmount)
                                                              : FormatAmount(limits::kMaxAmount),
                                      " for a node.")};
  }
  if (pod.gang == nullptr) return {};
  if (pod.gang->settings.error.empty() && pod.is_surplus && pod.gang->settings.blocks_surplus) {
    return {kWaitingForGang, absl::StrCat("The gang ", pod.gang->key, " starts first: this pod is ",
                                          "beyond the minMember of its task group.")};
  }
  return pod.gang->settings.error;
}

}  // namespace

struct Reconciler::PodTranslation {
  RoleChoice role;
  Submission submission;
  std::vector<std::string> exclusive_claims;
  v1::PlacementRules rules;  // those of a running task
};

void Reconciler::ReconcilePods() {
  for (const Submission& submission : std::exchange(cache_.removed_submissions, {})) {
    Finish(submission);
  }
  std::vector<Pod*> pods;
  const Time now = GetQueueTime();
  while (Pod* pod = cache_.reconcile_queue.PopDue(now)) pods.push_back(pod);
  // All withdrawals come first, so that a gang can be submitted again with other settings.
  for (Pod* pod : pods) {
    if (pod->submission && pod->submission->is_stale) Withdraw(*pod);
  }
  std::ranges::sort(pods, {}, &Pod::GetAgeKey);
  for (Pod* pod : pods) {
    if (pod->node != nullptr) {
      ReconcilePlacedPod(*pod);
    } else {
      ReconcilePendingPod(*pod);
    }
  }
  allocator_.Commit();
}

Reconciler::PodTranslation Reconciler::TranslatePod(Pod& pod) {
  const NamespaceInfo* namespace_info = FindOrNull(cache_.namespaces, pod.info.namespace_name);
  VolumeUsage usage = ComputeVolumeUsage(pod.info, cache_.storage);
  if (usage.volumes != pod.volumes && pod.node != nullptr) cache_.MarkDirty(*pod.node);
  pod.volumes = std::move(usage.volumes);

  PodTranslation result{.role = ChooseRole(pod.info, namespace_info),
                        .exclusive_claims = std::move(usage.exclusive_claims)};
  RuleTranslator(pod.info, cache_.namespaces).AddTaskRules(result.exclusive_claims, result.rules);
  Submission& submission = result.submission;
  submission.framework = GetFrameworkId(pod, result.role.role);
  submission.task = GetTaskId(pod, submission.framework);
  submission.size = pod.info.requests;
  for (Quantity& quantity : submission.size) {
    quantity.amount = std::min(quantity.amount, limits::kMaxAmount);
  }
  AddAttachRequests(pod.volumes, submission.size);
  submission.is_terminating = pod.info.is_terminating;
  submission.is_preemptible =
      pod.is_managed && (pod.info.is_preemptible || pod.is_loan ||
                         (namespace_info != nullptr && namespace_info->is_preemptible));
  const Gang* gang = GetEffectiveGang(pod);
  submission.labels_hash = HashMessages(result.rules.labels());
  submission.task_hash =
      absl::HashOf(submission.framework, gang == nullptr ? "" : gang->key,
                   pod.info.active_deadline_seconds, HashMessages(result.rules.anti_affinity()));
  return result;
}

void Reconciler::ReconcilePlacedPod(Pod& pod) {
  if (pod.node->submitted_hostname.empty()) return Withdraw(pod);
  PodTranslation translation = TranslatePod(pod);
  if (pod.submission) {
    // A running pod can become preemptible, but cannot take that back.
    translation.submission.is_preemptible |= pod.submission->is_preemptible;
    if (pod.info.is_terminating ||
        (pod.submission->task_hash == translation.submission.task_hash &&
         pod.submission->is_preemptible == translation.submission.is_preemptible)) {
      return UpdateTask(pod, translation);
    }
    Withdraw(pod);
  }
  RestoreTask(pod, translation);
}

void Reconciler::UpdateTask(Pod& pod, const PodTranslation& translation) {
  Resize(pod, translation.submission.size);
  Submission& submission = *pod.submission;
  if (submission.labels_hash == translation.submission.labels_hash &&
      submission.is_terminating == pod.info.is_terminating) {
    return;
  }
  submission.labels_hash = translation.submission.labels_hash;
  submission.is_terminating = pod.info.is_terminating;
  v1::Event& event = allocator_.AddEvent([this, &pod](auto&) { cache_.ResubmitPod(pod); });
  v1::UpdateTask& update = SetTaskIds(submission, event.mutable_update_task());
  *update.mutable_labels()->mutable_attributes() = translation.rules.labels();
  update.set_terminating(pod.info.is_terminating);
}

// After one refusal only the resources and the labels are restored. After two, ReconcileNode()
// deactivates the node.
void Reconciler::RestoreTask(Pod& pod, PodTranslation& translation) {
  if (pod.restore_refusal_count >= 2) return;
  RecordSubmission(pod, translation);
  v1::Event& event = allocator_.AddEvent([this, &pod](const v1::Refusal& refusal) {
    LOG(ERROR) << "Cannot account for the pod " << pod.key << ": " << refusal.reason();
    ReleaseSubmission(*std::exchange(pod.submission, std::nullopt));
    if (++pod.restore_refusal_count >= 2) cache_.MarkDirty(*pod.node);
    cache_.MarkDirty(pod);
  });
  v1::Task& task = SetTaskIds(*pod.submission, event.mutable_restore());
  task.set_agent(pod.node->name);
  AddScalarResources(pod.submission->size, *task.mutable_resources());
  task.set_loan(pod.is_loan && pod.is_managed);
  task.set_preemptible(pod.submission->is_preemptible);
  task.set_terminating(pod.info.is_terminating);
  task.set_elapsed_seconds(pod.info.start_time ? GetSecondsSince(*pod.info.start_time) : 0);
  if (pod.restore_refusal_count > 0) translation.rules.clear_anti_affinity();
  *task.mutable_rules() = translation.rules;
  SetCommonFields(pod, pod.restore_refusal_count == 0 ? GetEffectiveGang(pod) : nullptr, task);
}

void Reconciler::ReconcilePendingPod(Pod& pod) {
  if (is_recovering_ && !(pod.is_placeholder && pod.gang->start_time)) return;
  if (!pod.IsPending() || !cache_.namespaces.contains(pod.info.namespace_name))
    return Withdraw(pod);
  const Time now = GetQueueTime();
  const bool is_in_backoff = now < pod.backoff_end_time;
  if (is_in_backoff) {
    cache_.reconcile_queue.Set(pod, pod.backoff_end_time);
  } else {
    pod.excluded_nodes.clear();
  }
  const bool is_suspended = is_in_backoff && pod.excluded_nodes.empty();
  if (!is_suspended) pod.wait_reason = SubmitAsk(pod);
  if (is_suspended || !pod.wait_reason.empty()) {
    Withdraw(pod);
    cache_.status_queue.Set(pod, std::min(now, pod.status_timer.due));
  }
}

WaitReason Reconciler::BuildAsk(const Pod& pod, PodTranslation& translation, v1::Ask& ask) const {
  if (WaitReason reason = CheckAdmission(pod, translation.role); !reason.empty()) return reason;
  absl::StatusOr<ConstraintGroups> node_filter = ComputeVolumeAffinity(pod.info, cache_.storage);
  if (!node_filter.ok()) return {kWaitingForVolume, std::string(node_filter.status().message())};
  if (!pod.excluded_nodes.empty()) {
    ConstraintGroups others;
    AddConstraint(kNodeNameKey, v1::Constraint::NOT_IN, pod.excluded_nodes, *others.Add());
    node_filter = IntersectGroups(*node_filter, others);
  }
  *ask.mutable_rules() = std::move(translation.rules);
  const absl::Status status =
      RuleTranslator(pod.info, cache_.namespaces)
          .AddAskRules(translation.exclusive_claims, *node_filter, *ask.mutable_rules());
  if (!status.ok()) return {kInvalidPod, absl::StrCat("Invalid pod: ", status.message(), ".")};
  SetTaskIds(translation.submission, &ask);
  SetCommonFields(pod, GetEffectiveGang(pod), ask);
  ask.set_preemptible(translation.submission.is_preemptible);
  ask.set_may_preempt(pod.info.may_preempt);
  return {};
}

// Returns why it cannot be submitted, if so.
WaitReason Reconciler::SubmitAsk(Pod& pod) {
  PodTranslation translation = TranslatePod(pod);
  v1::Ask ask;
  if (WaitReason reason = BuildAsk(pod, translation, ask); !reason.empty()) return reason;
  translation.submission.ask_hash = absl::HashOf(ask.SerializeAsString());
  if (pod.submission && pod.submission->ask_hash == translation.submission.ask_hash) {
    Resize(pod, translation.submission.size);
    return {};
  }
  Withdraw(pod);
  RecordSubmission(pod, translation);
  ToMessages(pod.submission->size, *ask.mutable_size());
  ask.set_waited_seconds(GetSecondsSince(pod.info.creation_time));
  v1::Event& event = allocator_.AddEvent([this, &pod](const v1::Refusal& refusal) {
    ReleaseSubmission(*std::exchange(pod.submission, std::nullopt));
    pod.wait_reason = {kInvalidPod, absl::StrCat("Invalid pod: ", refusal.reason(), ".")};
    pod.excluded_nodes.clear();
    pod.backoff_end_time = GetQueueTime() + kRefusalBackoff;
    cache_.MarkDirty(pod);
  });
  *event.mutable_ask() = ask;
  cache_.status_queue.Set(pod, GetQueueTime());
  return {};
}

// The kubelet decides on a running pod's size, so the allocator may not refuse it.
void Reconciler::Resize(Pod& pod, const Quantities& size) {
  if (pod.submission->size == size) return;
  pod.submission->size = size;
  v1::Event& event = allocator_.AddEvent([this, &pod](auto&) { cache_.ResubmitPod(pod); });
  v1::Resize& resize = SetTaskIds(*pod.submission, event.mutable_resize());
  ToMessages(size, *resize.mutable_size());
  resize.set_force(true);
  if (pod.node == nullptr) cache_.status_queue.Set(pod, GetQueueTime());
}

void Reconciler::RecordSubmission(Pod& pod, PodTranslation& translation) {
  pod.submission = std::move(translation.submission);
  const auto [entry, is_new] = submission_counts_.try_emplace(pod.submission->framework);
  ++entry->second;
  if (!is_new) return;
  v1::Framework& framework = *allocator_.AddEvent().mutable_add_framework()->mutable_framework();
  framework.set_id(entry->first);
  v1::Subscription& subscription = *framework.add_roles();
  subscription.set_role(translation.role.role);
  subscription.set_suppressed(true);
}

void Reconciler::ReleaseSubmission(const Submission& submission) {
  --submission_counts_.at(submission.framework);
}

void Reconciler::Finish(const Submission& submission) {
  SetTaskIds(submission, allocator_.AddEvent().mutable_finish());
  ReleaseSubmission(submission);
}

void Reconciler::Withdraw(Pod& pod) {
  if (pod.submission) Finish(*std::exchange(pod.submission, std::nullopt));
  pod.nominated_node.clear();
}

void Reconciler::EndRecovery() {
  if (!std::exchange(is_recovering_, false)) return;
  for (const auto& [key, pod] : cache_.pods) {
    if (pod->node == nullptr) cache_.MarkDirty(*pod);
  }
}

void Reconciler::RemoveIdleFrameworks() {
  absl::erase_if(submission_counts_, [this](const auto& entry) {
    if (entry.second > 0) return false;
    allocator_.AddEvent().mutable_remove_framework()->set_framework(entry.first);
    return true;
  });
}

void Reconciler::ForgetSubmissions() {
  submission_counts_.clear();
  cache_.removed_submissions.clear();
  for (auto& [name, node] : cache_.nodes) {
    node.submitted_hostname.clear();
    cache_.MarkDirty(node);
  }
  for (const auto& [key, pod] : cache_.pods) {
    if (!std::exchange(pod->submission, std::nullopt)) continue;
    pod->nominated_node.clear();
    cache_.MarkDirty(*pod);
  }
}

double Reconciler::GetSecondsSince(absl::Time time) const {
  const absl::Duration elapsed = allocator_.GetWallTime() - time;
  return ToSeconds(std::clamp(absl::ToChronoMilliseconds(elapsed), Duration(0), limits::kMaxTime));
}

}  // namespace allot::kubernetes
