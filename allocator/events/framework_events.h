#pragma once

#include <absl/container/btree_map.h>

#include "allocator/events/validation.h"

namespace allot {

// Implements the framework methods of Allocator.
class FrameworkEvents {
 public:
  FrameworkEvents(ClusterState& state, Stores& stores) : state_(state), stores_(stores) {}

  absl::Status Add(const FrameworkSpec& spec, bool is_active);
  absl::Status Update(const FrameworkSpec& spec);
  absl::Status SetActive(absl::string_view id, bool is_active);
  absl::Status Remove(absl::string_view id);
  absl::Status SetSuppressed(absl::string_view id, std::span<const std::string> roles,
                             bool is_suppressed);

 private:
  struct CheckedSubscription {
    RefPtr<RolePath> role;
    RefPtr<AgentSelector> selector;
    bool is_suppressed = false;
  };
  using Subscriptions = absl::btree_map<absl::string_view, CheckedSubscription>;

  absl::StatusOr<Subscriptions> CheckSubscriptions(const FrameworkSpec& spec);
  void SetSubscriptions(Framework& framework, const Subscriptions& subscriptions);
  void Subscribe(Framework& framework, const CheckedSubscription& subscription);
  void Unsubscribe(RoleMembership& membership);

  ClusterState& state_;
  Stores& stores_;
};

}  // namespace allot
