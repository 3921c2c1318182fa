// Searches for a placement of a gang whose members do not fit one by one on their best agents.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "allocator/placement/gang_packing.h"
#include "allocator/placement/placer.h"

namespace allot {

// A gang with more types is not searched.
inline constexpr size_t kMaxMemberTypes = 64;

// Interchangeable asks: they have the same class and rules.
using MemberType = std::vector<Task*>;
// In the order of their first members.
std::vector<MemberType> GroupByMemberType(std::span<Task* const> members);

// It packs the gang by the agents' free amounts. If rules between tasks, devices, ports or quota on
// reservations reject that packing, it backtracks for a bounded number of steps.
class GangSearch {
 public:
  // `members` are the largest first.
  GangSearch(const ClusterState& state, UsageTracker& usage, Placer& placer,
             std::span<Task* const> members, bool may_borrow)
      : state_(state),
        placer_(placer),
        types_(GroupByMemberType(members)),
        member_count_(members.size()),
        may_borrow_(may_borrow),
        transaction_(usage) {}

  // Returns an empty plan if it finds none.
  PlacementPlan Run() &&;

 private:
  void ListAgents(bool has_domain_rules);
  std::optional<std::vector<MemberCounts>> Pack() const;
  bool AssignPacking(const std::vector<MemberCounts>& packing);
  bool Backtrack(uint64_t state_hash);
  // Assigns the next member of the type with `type_index`.
  bool TryAssign(size_t type_index, Agent& agent);
  void RollbackTo(size_t assigned_count);

  const ClusterState& state_;
  Placer& placer_;
  const std::vector<MemberType> types_;
  const size_t member_count_;
  const bool may_borrow_;
  std::vector<Agent*> agents_;
  std::vector<size_t> assigned_counts_;  // by type
  PlacementPlan plan_;
  Transaction transaction_;  // has one entry for each assignment of `plan_`
  bool depends_on_order_ = false;
  int remaining_steps_ = 0;
  absl::flat_hash_set<uint64_t> visited_states_;
};

}  // namespace allot
