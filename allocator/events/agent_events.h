#pragma once

#include "allocator/events/validation.h"

namespace allot {

// Implements the agent methods of Allocator.
class AgentEvents {
 public:
  AgentEvents(ClusterState& state, UsageTracker& usage, Stores& stores)
      : state_(state), usage_(usage), stores_(stores) {}

  absl::Status Add(AgentSpec spec);
  absl::Status Update(absl::string_view id, AgentUpdate update);
  absl::Status Grow(absl::string_view id, const Resources& added);
  absl::Status SetActive(absl::string_view id, bool is_active);
  absl::Status Remove(absl::string_view id);
  absl::Status SetWhitelist(const std::optional<std::vector<std::string>>& hostnames);
  absl::Status SetMaintenance(absl::string_view id, std::optional<Unavailability> unavailability);
  absl::Status Operate(absl::string_view id, std::span<const Step> steps);

 private:
  absl::Status CheckTotal(const Resources& old_total, const Resources& new_total) const;
  void UpdateUsable(Agent& agent);
  // Ends the nominations on `agent` if one of their asks may no longer use it.
  void RemoveUnusableNominations(Agent& agent);

  ClusterState& state_;
  UsageTracker& usage_;
  Stores& stores_;
  std::optional<absl::flat_hash_set<std::string>> whitelist_;
};

}  // namespace allot
