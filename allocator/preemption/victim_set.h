// The tentative victims of one search, which a policy must allow together.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_set.h>

#include "allocator/preemption/scoped_projection.h"
#include "allocator/preemption/victim_policy.h"

namespace allot {

// What is preempted atomically: an offer, a task, or all the live members of a gang.
struct PreemptionCandidate {
  const Allocation& allocation() const {
    return offer != nullptr ? static_cast<const Allocation&>(*offer) : *task;
  }
  bool operator==(const PreemptionCandidate&) const = default;

  OutstandingOffer* offer = nullptr;
  Task* task = nullptr;  // of a whole gang, its last member in eviction order
  bool is_whole_gang = false;
};

// Smaller is better. Adding a victim never lowers it.
struct PreemptionCost {
  void AddTask(const Task& task) {
    priorities.push_back(task.priority);
    ages.push_back(~task.sequence_number);
  }
  // Call it after the last AddTask().
  void Sort() {
    std::ranges::sort(priorities, std::greater());
    std::ranges::sort(ages, std::greater());
  }
  size_t task_count() const { return priorities.size(); }
  bool operator<(const PreemptionCost& other) const {
    if (min_share != other.min_share) return min_share > other.min_share;
    return std::tie(priorities, ages) < std::tie(other.priorities, other.ages);
  }

  // The least share / weight that a role has just before it loses one of the victims.
  double min_share = std::numeric_limits<double>::infinity();
  absl::InlinedVector<int32_t, 8> priorities;  // the highest first
  absl::InlinedVector<uint64_t, 8> ages;       // the oldest first
};

// A stack of candidates. The policy's checks are arithmetic: the victims leave the cluster's totals
// only on Exclude(), and return when they are popped or the set is destroyed.
class VictimSet {
 public:
  VictimSet(const ClusterState& state, ScopedProjection& projection, const VictimPolicy& policy)
      : state_(state), projection_(projection), policy_(policy) {}
  VictimSet(const VictimSet&) = delete;
  VictimSet& operator=(const VictimSet&) = delete;
  ~VictimSet() { PopTo(0); }

  size_t size() const { return entries_.size(); }
  bool Contains(const Allocation& allocation) const { return members_.contains(&allocation); }
  // Whether a share, a guarantee or an entitlement has rejected some victim.
  bool has_rejected() const { return has_rejected_; }

  // Appends the eligible candidates that would evict `task`: it alone, and its whole gang.
  void AppendCandidates(Task& task, std::vector<PreemptionCandidate>& candidates) const;
  // Offers first, as rescinding loses no work. Then tasks, as a greedy choice would take them: from
  // the role with the largest share, in eviction order. Removes duplicates.
  void SortByPreference(std::vector<PreemptionCandidate>& candidates) const;
  // The share by which `role` is chosen to lose a victim. Constant after SetIgnoresShares(true).
  double ComputeRoleShare(const Role& role, const ResourceVector& removed = {}) const;
  void SetIgnoresShares(bool ignores_shares) { ignores_shares_ = ignores_shares; }
  // False only if the policy rejects each task of `candidates`.
  bool MayTakeFrom(const CandidateSet& candidates);

  // Sets the names that the ask is short of. Returns false if the policy then rejects the set. With
  // none, TryPush() checks only that gangs stay whole.
  bool SetShortNames(std::optional<NameSet> names);
  // Returns false, and changes nothing, if the policy would reject the set.
  bool TryPush(const PreemptionCandidate& candidate);
  void PopTo(size_t size);
  // An inactive entry does not count. Returns false for a member of a gang that goes whole.
  bool TryDeactivate(size_t index);
  void Activate(size_t index) { SetActive(index, true); }
  // Makes the totals leave out exactly the active entries.
  void Exclude();

  // Both are for the active entries from `first_index` on.
  PreemptionCost ComputeCost(size_t first_index) const;
  std::vector<PreemptionCandidate> ListCandidates(size_t first_index) const;
  std::span<Allocation* const> GetAllocations(size_t index) const {
    return entries_[index].is_active ? entries_[index].allocations : std::span<Allocation* const>();
  }

  // Call it before anything is assumed on `agent`.
  void SaveInitialState(Agent& agent);
  // Adds the names in which `agent` initially lacks `total`, which includes `ask`.
  void AddShortNames(const Agent& agent, const Task& ask, const ResourceVector& total,
                     NameSet& names) const;

 private:
  struct Entry {
    PreemptionCandidate candidate;
    absl::InlinedVector<Allocation*, 1> allocations;
    ResourceVector amounts;     // in the role of the candidate's allocation
    bool is_protected = false;  // by guarantees, unlike offers and loans
    bool is_active = false;
    bool is_excluded = false;
  };
  // What the victims take from one node of the fair order.
  struct Loss {
    int64_t victim_count = 0;
    ResourceVector allocated;
    // The rest is for a role.
    ResourceVector consumed;
    ResourceVector initial_usage;
    // The number of protected victims, by the guaranteed names that they have allocated.
    absl::btree_map<NameSet, int> protected_counts;
  };
  struct GangLoss {
    uint32_t single_count = 0;
    bool is_whole = false;
  };
  struct AgentState {
    Resources free;
    DeviceInventory devices;
  };

  void SetActive(size_t index, bool is_active);
  void AddLoss(const Allocation& allocation, bool is_protected, int sign);
  const Loss* FindLoss(const ShareNode& node) const;
  bool AllowsVictimsIn(const Role& role);
  bool KeepsGuarantee(const Role& role, const Loss& loss) const;

  const ClusterState& state_;
  ScopedProjection& projection_;
  const VictimPolicy& policy_;
  std::vector<Entry> entries_;
  std::vector<size_t> changed_indexes_;  // since the last Exclude()
  absl::flat_hash_set<const Allocation*> members_;
  absl::flat_hash_map<const ShareNode*, Loss> losses_;
  absl::flat_hash_map<const Gang*, GangLoss> gang_losses_;
  absl::flat_hash_map<const Agent*, AgentState> initial_states_;
  // The gangs that the policy rejects even as the only victim, and for which short names.
  absl::flat_hash_map<const Gang*, NameSet> rejected_gangs_;
  std::optional<NameSet> short_names_;
  bool is_allowed_ = true;
  bool has_rejected_ = false;
  bool ignores_shares_ = false;
};

void InsertName(NameSet& names, NameIndex name);

}  // namespace allot
