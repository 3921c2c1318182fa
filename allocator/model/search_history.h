// What an ask group remembers of its last searches. It is discarded when the group's asks change.
#pragma once

#include <optional>

#include "allocator/model/allocation.h"
#include "allocator/model/change_log.h"

namespace allot {

struct PlacementHistory {
  struct ClassCount {
    AskClass* ask_class = nullptr;
    int64_t count = 0;  // 0 for a class that only surplus members have
  };

  absl::InlinedVector<ClassCount, 1> classes;
  bool has_alternatives = false;  // surplus members that differ could replace some of the asks
  bool has_rules = false;         // some ask has placement rules

  // Set if the last search failed.
  std::optional<ChangeLog::Position> failure_position;
  uint64_t policy_epoch = 0;

  // The result of the last search, which is valid while these two are unchanged.
  PlacementPlan plan;
  uint64_t change_count = 0;
  Time plan_time{0};
};

// A search for victims that found none.
struct PreemptionFailure {
  ChangeLog::Position position = 0;
  uint64_t policy_epoch = 0;
  uint8_t policy_bits = 0;     // of the policies that were tried
  bool is_infeasible = false;  // some ask fits no agent, even an empty one
  // A share, a guarantee or an entitlement excluded some victim.
  bool is_limited_by_policy = false;
  // The part of the request that was within quota.
  ResourceVector allowed;
  // Of a gang of equals: a lower bound on the members that did not fit.
  int64_t missing_count = 1;
};

}  // namespace allot
