// Chooses the agent and the resources for one ask. It commits nothing.
#pragma once

#include <optional>

#include "allocator/accounting/accounting.h"
#include "allocator/placement/device_chooser.h"

namespace allot {

inline bool AcceptAnyAgent(Agent& /*agent*/) { return true; }

class Placer {
 public:
  Placer(ClusterState& state, const Accounting& accounting)
      : state_(state),
        quota_(accounting.quota),
        enforcer_(accounting.enforcer),
        index_(state),
        devices_(state, index_) {}

  // While it exists, the placer uses only agents for which is_allowed(ask, agent) is true.
  class ScopedRestriction {
   public:
    using Predicate = absl::FunctionRef<bool(const Task&, const Agent&)>;
    ScopedRestriction(Placer& placer, Predicate is_allowed)
        : placer_(placer),
          is_allowed_(is_allowed),
          outer_(std::exchange(placer.restriction_, this)) {}
    ScopedRestriction(const ScopedRestriction&) = delete;
    ScopedRestriction& operator=(const ScopedRestriction&) = delete;
    ~ScopedRestriction() { placer_.restriction_ = outer_; }

   private:
    friend class Placer;
    Placer& placer_;
    const Predicate is_allowed_;
    const ScopedRestriction* const outer_;
  };
  bool is_restricted() const { return restriction_ != nullptr; }
  bool IsAllowed(const Task& ask, const Agent& agent) const {
    for (const ScopedRestriction* scope = restriction_; scope != nullptr; scope = scope->outer_) {
      if (!scope->is_allowed_(ask, agent)) return false;
    }
    return true;
  }

  // Adapts to the asks seen so far. Call it before a cycle and after each grant, never in a query.
  void Learn(size_t placement_count);
  AgentIndex& index() { return index_; }

  // Both return none if the ask does not fit, or exceeds its quota.
  std::optional<Assignment> AssignToAgent(Task& ask, Agent& agent, QuotaMode mode) const;
  // `accept` is a further condition on the agent, which it must leave unchanged.
  std::optional<Assignment> FindBestAssignment(Task& ask, QuotaMode mode,
                                               AgentIndex::Predicate accept = AcceptAnyAgent);

  // The next three ignore quota.
  // The best agent that `ask` fits, or null.
  Agent* FindBestAgent(Task& ask, AgentIndex::Predicate accept = AcceptAnyAgent);
  // Whether FindBestAgent() would find one.
  bool FitsAnyAgent(Task& ask, AgentIndex::Predicate accept = AcceptAnyAgent);
  // Whether an ask of `ask_class` in some role would fit some agent.
  bool FitsInAnyRole(AskClass& ask_class);

 private:
  SearchCursor& GetCursor(Task& ask);
  // `ask` must fit `agent`.
  std::optional<Assignment> SelectResourcesOn(Task& ask, Agent& agent, QuotaMode mode) const;

  const ClusterState& state_;
  const QuotaChecker& quota_;
  const QuotaEnforcer& enforcer_;
  AgentIndex index_;
  const ScopedRestriction* restriction_ = nullptr;
  mutable DeviceChooser devices_;  // it caches weights
  SearchCursor scratch_cursor_;    // for an ask that no cursor is kept for
};

}  // namespace allot
