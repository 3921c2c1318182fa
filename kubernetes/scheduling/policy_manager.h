// Applies the policy ConfigMap to the allocator.
#pragma once

#include <allot/scenario.h>

#include "kubernetes/scheduling/allocator_client.h"
#include "kubernetes/scheduling/event_recorder.h"

namespace allot::kubernetes {

// An invalid policy changes nothing. So that this holds across a restart, the last valid text is
// kept in an annotation of the ConfigMap.
class PolicyManager {
 public:
  PolicyManager(ApiClient& client, AllocatorClient& allocator, EventRecorder& events);

  // An Informer handler.
  void UpdateConfigMap(JsonView object);
  // At the start, makes the annotation's text the policy, for the first ReapplyPolicy().
  void LoadSavedPolicy();
  // Applies the quota and the weights of a changed ConfigMap. The allocator must have the nodes,
  // against whose resource names it checks spellings.
  void ApplyChanges();
  // Writes the annotation if it is out of date.
  void SaveValidText();
  // After AllocatorClient::Reset().
  void ReapplyPolicy();
  // The policy in effect could not be applied again, because of a spelling check against newer
  // nodes. An empty allocator accepts it.
  bool needs_reset() const { return needs_reset_; }

  // The caller applies them.
  const Options& options() const { return *policy_.options; }

 private:
  absl::Status TryPolicy(const std::string& text);
  absl::Status SendSettings(const Scenario& policy);
  void ClearSettings(const Scenario& policy);

  ApiClient& client_;
  AllocatorClient& allocator_;
  EventRecorder& events_;
  Scenario policy_;                        // in effect
  std::optional<std::string> valid_text_;  // of `policy_`; none until one is known

  // Of the ConfigMap.
  std::optional<ObjectReference> config_map_;
  absl::StatusOr<std::string> text_ = "";
  std::optional<std::string> saved_text_;
  bool has_changed_ = false;
  bool needs_reset_ = false;
  std::optional<Clock::time_point> save_time_ = Clock::time_point();  // none during a request
};

}  // namespace allot::kubernetes
