#include "kubernetes/scheduling/policy_manager.h"

#include <glog/logging.h>

#include "base/status.h"
#include "kubernetes/translation/policy.h"

namespace allot::kubernetes {
namespace {

constexpr char kLastValidPolicyAnnotation[] = "allot/last-valid-policy";

absl::StatusOr<std::string> ReadPolicyText(JsonView config_map) {
  if (const JsonView text = config_map["data"][kPolicyKey]; text.exists()) return text.AsString();
  if (config_map["binaryData"][kPolicyKey].exists()) {
    return InvalidArgumentError(kPolicyKey, " is not UTF-8: save the file as UTF-8");
  }
  if (config_map["data"].AsObject().empty()) return "";
  return InvalidArgumentError("the ConfigMap has the key ", config_map["data"].AsObject()[0].first,
                              " instead of ", kPolicyKey);
}

}  // namespace

PolicyManager::PolicyManager(ApiClient& client, AllocatorClient& allocator, EventRecorder& events)
    : client_(client), allocator_(allocator), events_(events), policy_(ParsePolicy("").value()) {}

void PolicyManager::UpdateConfigMap(JsonView object) {
  const JsonView metadata = object["metadata"];
  absl::StatusOr<std::string> text = ReadPolicyText(object);
  has_changed_ |= text != text_;
  text_ = std::move(text);
  const JsonView saved = metadata["annotations"][kLastValidPolicyAnnotation];
  saved_text_ = saved.exists() ? std::optional(saved.AsString()) : std::nullopt;
  config_map_.reset();
  if (!object.exists()) return;
  config_map_ = {"ConfigMap", metadata["namespace"].AsString(), metadata["name"].AsString(),
                 metadata["uid"].AsString()};
}

void PolicyManager::LoadSavedPolicy() {
  absl::StatusOr<Scenario> policy = ParsePolicy(saved_text_.value_or(""));
  if (!saved_text_ || !policy.ok()) return;
  policy_ = *std::move(policy);
  valid_text_ = saved_text_;
  has_changed_ = !text_.ok() || *text_ != *saved_text_;
}

void PolicyManager::ApplyChanges() {
  if (!std::exchange(has_changed_, false)) return;
  const absl::Status status = text_.ok() ? TryPolicy(*text_) : text_.status();
  const std::string message =
      status.ok() ? "The policy is in effect."
                  : absl::StrCat(status.message(), ". The last valid policy stays in effect.");
  LOG(INFO) << message;
  if (config_map_) {
    events_.RecordUrgentEvent(*config_map_, status.ok() ? "Normal" : "Warning",
                              status.ok() ? "PolicyApplied" : "InvalidPolicy", message);
  }
}

// No run separates these events, so no ask sees a partial policy.
absl::Status PolicyManager::TryPolicy(const std::string& text) {
  ALLOT_ASSIGN_OR_RETURN(policy, ParsePolicy(text));
  ClearSettings(policy_);
  absl::Status status = SendSettings(policy);
  if (status.ok()) {
    policy_ = std::move(policy);
    valid_text_ = text;
  } else {
    ClearSettings(policy);
    needs_reset_ = !SendSettings(policy_).ok();
  }
  return status;
}

void PolicyManager::ReapplyPolicy() {
  needs_reset_ = false;
  const absl::Status status = SendSettings(policy_);
  LOG_IF(ERROR, !status.ok()) << status.message();
}

// Returns the first refusal.
absl::Status PolicyManager::SendSettings(const Scenario& policy) {
  absl::Status status;
  for (size_t index = 0; index < policy.lines.size(); ++index) {
    allocator_.AddEvent([&status, line = policy.lines[index]](const v1::Refusal& refusal) {
      status.Update(InvalidArgumentError(kPolicyKey, ":", line, ": ", refusal.reason()));
    }) = policy.request->events(static_cast<int>(index));
  }
  allocator_.Commit();
  return status;
}

void PolicyManager::ClearSettings(const Scenario& policy) {
  for (const v1::Event& setting : policy.request->events()) {
    // A line with an invalid role is refused here as it was when it was set.
    v1::Event& event = allocator_.AddEvent([](const v1::Refusal&) {});
    if (setting.has_set_quota()) {
      event.mutable_set_quota()->set_role(setting.set_quota().role());
    } else {
      event.mutable_set_weight()->set_role(setting.set_weight().role());
      event.mutable_set_weight()->set_weight(1);
    }
  }
}

void PolicyManager::SaveValidText() {
  if (!config_map_ || !valid_text_ || valid_text_ == saved_text_) return;
  if (!save_time_ || Clock::now() < *save_time_) return;
  save_time_.reset();
  client_.Send(
      {.method = "PATCH",
       .path =
           "/api/v1/namespaces/" + config_map_->namespace_name + "/configmaps/" + config_map_->name,
       .body = {{"metadata", {{"annotations", {{kLastValidPolicyAnnotation, *valid_text_}}}}}}},
      [this, text = valid_text_](const ApiResponse& response) {
        LOG_IF(WARNING, !response.ok()) << "Cannot save the policy: " << response.FormatError();
        if (response.ok()) saved_text_ = text;
        save_time_ =
            response.ok() ? Clock::now() : response.GetRetryTime(response.IsRejected() ? 7 : 1);
      });
}

}  // namespace allot::kubernetes
