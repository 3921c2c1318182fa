// Computes the keys of share nodes: by weighted dominant share, or by weighted random draws.
#pragma once

#include <allot/events.h>

#include "allocator/fair_share/order_node.h"
#include "base/random.h"

namespace allot {

// A change only marks nodes as dirty. The order is unchanged until Refresh().
class ShareSorter {
 public:
  ShareSorter(const Options& options, const Catalog& catalog, const Time& now);

  void Add(ShareNode& node, ShareNode& parent);
  void Remove(ShareNode& node);
  void SetWeight(ShareNode& node, double weight);
  // Records whether `membership` has a waiting ask or takes offers.
  static void SetHasDemand(ShareNode& membership, bool has_demand);

  // Both apply to `membership` and to all its ancestors. `sign` is 1 or -1.
  void AddAllocated(ShareNode& membership, const ResourceVector& amounts, int sign);
  void IncrementAllocationCount(ShareNode& membership);
  void MarkShareDirty(ShareNode& node) {
    if (node.parent_node != nullptr) dirty_nodes_.Add(&node);
  }
  // Call it after the children of `node` have changed.
  void UpdateCost(ShareNode& node) {
    if (node.key.cost != GetFirstChildCost(node) && !HasRandomKey(node)) MarkShareDirty(node);
  }
  // Under `usage_half_life`, adds the usage of a task that ended `age` ago.
  void AddPastUsage(const RolePath& role, absl::string_view framework,
                    const SparseResourceVector& size, Duration runtime, Duration age);

  // The sum of the scalars on all agents.
  const ResourceVector& total() const { return total_; }
  void AddTotal(const ResourceVector& amounts, int sign);
  // The fraction of total() that `amount` of `name` is, even if `name` is excluded from shares.
  double ComputeClusterFraction(NameIndex name, Amount amount) const {
    return static_cast<double>(amount) / static_cast<double>(std::max<Amount>(total_[name], 1));
  }

  bool is_random() const { return has_random_roles_ || has_random_memberships_; }
  void Refresh(ShareNode& root);

  // The rest use the total as of the last Refresh(). An excluded name has a share of 0.
  double ComputeShare(NameIndex name, Amount amount) const {
    const Amount total = counted_total_[name];
    return total > 0 ? static_cast<double>(amount) / static_cast<double>(total) : 0;
  }
  double ComputeShare(const ResourceVector& amounts) const;
  // The name with the largest share; on a tie, the first by bytes. None if all shares are 0.
  std::optional<NameIndex> FindDominantName(const ResourceVector& amounts) const;
  // The share that orders `node`: of its average usage, under `usage_half_life`.
  double ComputeNodeShare(const ShareNode& node) const {
    return node.usage_history ? ComputeAverageShare(node) : ComputeShare(node.allocated);
  }
  double ComputeNodeShare(const ShareNode& node, NameIndex name) const;
  OrderNode::Key ComputeDrfKey(const ShareNode& node) const {
    return {.cost = GetFirstChildCost(node),
            .value = ComputeNodeShare(node) / node.weight,
            .tie_breaker = node.allocation_count};
  }

 private:
  static float GetFirstChildCost(const OrderNode& node) {
    return node.children.first() != nullptr ? node.children.first()->key.cost : 0;
  }
  double ComputeAverageShare(const ShareNode& node) const;
  void AdvanceAverageTime(ShareNode& root);
  bool HasRandomKey(const ShareNode& node) const {
    return node.type == OrderNode::Type::kMembership ? has_random_memberships_ : has_random_roles_;
  }
  OrderNode::Key DrawKey(const ShareNode& node);
  void RedrawKeys(std::vector<ShareNode*>& winners);
  void MarkTreapDirty(OrderNode* treap_root);

  const Catalog& catalog_;
  const Time& now_;
  const std::vector<std::string> excluded_names_;
  const bool has_random_roles_;
  const bool has_random_memberships_;
  Random random_;
  ResourceVector total_;
  ResourceVector counted_total_;  // total_ without the excluded names
  bool is_total_dirty_ = false;
  std::optional<UsageHistoryTable> usage_histories_;
  // The time for which all keys are computed. It is slightly in the future, so that a grant counts
  // at once, and advances in steps, so that a cycle need not compute every key.
  Time average_time_{0};
  absl::flat_hash_map<NameIndex, RefPtr<ResourceName>>
      past_usage_names_;  // keeps the indexes valid
  IndexedSet<ShareNode, &ShareNode::dirty_hook> dirty_nodes_;
};

}  // namespace allot
