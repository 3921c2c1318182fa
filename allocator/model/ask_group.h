#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_set.h>

#include <memory>

#include "allocator/fair_share/order_node.h"
#include "allocator/model/search_history.h"
#include "base/timer_queue.h"

namespace allot {

// Capacity that is kept for a waiting ask or gang.
struct Nomination {
  enum class Type : uint8_t {
    kHold,        // whole agents, until their tasks end by themselves
    kPreemption,  // the capacity that victims will free
  };

  Type type = Type::kHold;
  std::vector<Assignment> assignments;
  Time last_release_time{0};  // of a hold: when capacity was last freed there
  bool may_be_ready = false;  // of a hold: capacity was freed since the last test
  // The rest is for a preemption.
  absl::flat_hash_set<Task*> awaited_victims;
  Time expiry_time = kNever;  // from then on, the ask may pick other victims
  bool has_expired = false;
  bool is_announced = false;  // in Effects::nominations
};

inline constexpr Duration kInitialHoldTimeout = std::chrono::minutes(10);

// The state that an ask keeps from one hold to the next.
struct HoldBackoff {
  Time last_expiry_time{0};
  // Set if an agent changed under the last hold. The next one continues its timeout.
  std::optional<Time> last_release_time;
  Duration timeout = kInitialHoldTimeout;      // of the next hold
  absl::flat_hash_set<std::string> agent_ids;  // held before; the next hold prefers others
};

struct Role;
struct Tenant;
// The role and, for a user or group limit, the tenant whose limit blocks a group. Both are null for
// a request that exceeds every agent.
using BlockCause = std::pair<const Role*, const Tenant*>;

// Waiting asks of one role membership; never empty. The asks of an atomic group are placed
// together: they are a gang, or a single ask that was split off to get a nomination. Otherwise
// they have one class and priority, and are placed one at a time.
struct AskGroup : OrderNode {
  static constexpr Type kType = Type::kAskGroup;
  struct ByPriorityThenAge {
    bool operator()(const Task* left, const Task* right) const {
      if (left->priority != right->priority) return left->priority > right->priority;
      return left->sequence_number < right->sequence_number;
    }
  };

  AskGroup() : OrderNode(kType) {}

  Task& head() const { return **asks.begin(); }
  bool HasNomination(Nomination::Type nomination_type) const {
    return nomination && nomination->type == nomination_type;
  }

  RoleMembership* membership = nullptr;
  bool is_atomic = false;
  absl::btree_set<Task*, ByPriorityThenAge> asks;
  RefPtr<AskClass> ask_class;  // the head's
  ResourceVector requested;    // by the next placement: the head, or all asks if atomic
  Time submit_time{0};         // the head's, or the newest ask's if atomic
  Time overdue_time = kNever;  // likewise
  RuntimeEstimate estimate;    // of the next placement
  SearchCursor cursor;         // for capacity that its role may use, if the role has reservations
  std::unique_ptr<Nomination> nomination;
  std::unique_ptr<HoldBackoff> backoff;
  uint32_t displacement_count = 0;    // of its nominations, by higher priorities
  uint32_t non_preempting_count = 0;  // of its asks
  // Its failed searches, which are forgotten when its asks change.
  std::unique_ptr<PlacementHistory> placement_history;
  std::unique_ptr<PreemptionFailure> preemption_failure;
  std::optional<ChangeLog::Position> displacement_position;
  uint64_t hold_infeasible_epoch = 0;  // the capacity epoch in which no hold was possible
  Time reservation_retry_time{0};
  bool has_missed_estimate = false;  // its estimated start time passed while it was overdue
  std::pair<Time, uint64_t> overdue_key{kNever, 0};  // in PendingQueue::overdue_groups()

  Timer timer;
  IndexedSetHook membership_hook;
  IndexedSetHook skip_hook;
  IndexedSetHook blocked_hook;
  BlockCause block_cause;
  IndexedSetHook hold_hook;
  IndexedSetHook due_hook;
};

// False for the asks of an elastic gang that are too few to start it, or wait for others to.
inline bool IsComplete(const AskGroup& group) {
  const Gang* gang = group.head().gang;
  return gang == nullptr ||
         (&group != gang->surplus && group.asks.size() >= gang->GetMissingCount());
}

// Whether other asks of its elastic gang can replace those of `group`.
inline bool HasSurplusAsks(const AskGroup& group) {
  const Gang* gang = group.is_atomic ? group.head().gang : nullptr;
  return gang != nullptr && gang->waiting == &group && gang->surplus != nullptr;
}

struct ByLowestHead {
  bool operator()(const AskGroup* left, const AskGroup* right) const {
    return AskGroup::ByPriorityThenAge()(&right->head(), &left->head());
  }
};

}  // namespace allot
