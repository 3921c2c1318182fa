#pragma once

#include <absl/container/btree_map.h>

#include <memory>

#include "allocator/model/ask_group.h"
#include "allocator/model/role.h"
#include "base/id_table.h"
#include "base/prefetch.h"

namespace allot {

// A framework in one role. It exists while the framework is subscribed to the role or has a task
// in it.
class RoleMembership : public ShareNode {
 public:
  static constexpr Type kType = Type::kMembership;
  // Whether the current phase of an allocation cycle skips it when it makes offers.
  enum class SkipState : uint8_t { kNone, kAllAgents, kAgentsBelowMinimum };

  RoleMembership() : ShareNode(kType) {}

  bool is_subscribed() const { return static_cast<bool>(selector_); }
  // Null unless it is subscribed.
  const RefPtr<AgentSelector>& selector() const { return selector_; }
  bool is_suppressed() const { return is_suppressed_; }
  SkipState skip_state() const { return skip_state_; }
  bool TakesOffers() const;

  Framework* framework = nullptr;
  Role* role = nullptr;

 private:
  // These feed the demand mask, so only FrameworkTable's setters write them.
  friend class FrameworkTable;
  RefPtr<AgentSelector> selector_;
  bool is_suppressed_ = false;
  SkipState skip_state_ = SkipState::kNone;

 public:
  IndexedSetHook full_scan_hook;
  absl::InlinedVector<RefPtr<TenantUsage>, 2> tenant_usages;  // one per tenant of the framework

  IndexedSet<OutstandingOffer, &OutstandingOffer::membership_hook> offers;
  uint64_t running_task_count = 0;
  uint32_t filtered_agent_count = 0;
  std::vector<uint32_t> filtered_slots;  // of those agents, and of some whose filters have expired

  IndexedSet<AskGroup, &AskGroup::membership_hook, std::unique_ptr<AskGroup>> groups;
  IndexedSetHook estimate_hook;
  absl::btree_set<AskGroup*, ByLowestHead> preemptors;  // the groups that preemption has nominated
  IndexedSetHook preempting_hook;
  uint64_t last_clamped_cycle = 0;  // the last cycle in which quota may have prevented an offer
};

// The fields that every grant accesses come first, so that they share cache lines.
class Framework {
  friend class FrameworkTable;
  bool is_active_ = true;

 public:
  bool is_active() const { return is_active_; }
  void Prefetch() const { PrefetchUpTo(*this, allocated); }

  Capabilities can;
  IndexedSetHook report_hook;
  uint32_t subscription_count = 0;
  std::string id;
  absl::InlinedVector<RefPtr<Tenant>, 2> tenants;
  ResourceVector allocated;
  ResourceVector pending;
  IdTable<Task> tasks;  // waiting and running
  IdTable<Gang> gangs;
  RefPtr<RuntimeHistory> runtime_history;
  absl::btree_map<std::string, std::unique_ptr<RoleMembership>> memberships;  // by role
};

// Whether `ask` would be preemptible as a task.
inline bool IsPreemptibleAsk(const Task* ask) {
  return ask->is_preemptible ||
         (ask->membership->framework->can.preemptible && !ask->is_non_preemptible);
}

// A preemptor does not borrow, as it could then be evicted in turn.
inline bool MayBorrow(const AskGroup& group) {
  if (!group.is_atomic) return IsPreemptibleAsk(&group.head());
  return !group.HasNomination(Nomination::Type::kPreemption) &&
         std::ranges::all_of(group.asks, IsPreemptibleAsk);
}

inline bool RoleMembership::TakesOffers() const {
  return is_subscribed() && !is_suppressed_ && framework->is_active();
}

}  // namespace allot
