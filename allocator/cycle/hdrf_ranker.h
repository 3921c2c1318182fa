// The ranks that keep a role's leaves from starving (docs/contention.md). They differ from the DRF
// order only for a role that has subroles and a next ask, so only such roles get a ranked key.
#pragma once

#include <functional>
#include <vector>

#include "allocator/fair_share/share_sorter.h"
#include "allocator/model/framework.h"

namespace allot {

// Lives for one grant loop. Its destructor restores the DRF keys.
class HdrfRanker {
 public:
  // Returns the group from which a subtree would place an ask now, or null.
  using FindNextGroup = std::function<AskGroup*(const Role&)>;

  HdrfRanker(ShareSorter& sorter, Role& root, FindNextGroup find_next_group)
      : sorter_(sorter), root_(root), find_next_group_(std::move(find_next_group)) {}
  HdrfRanker(const HdrfRanker&) = delete;
  HdrfRanker& operator=(const HdrfRanker&) = delete;
  ~HdrfRanker() { ResetKeys(); }

  // Both require a refreshed sorter.
  void RankAll();
  // `has_demand_changed` if the grant placed the last ask of a membership in `role`.
  void UpdateAfterGrant(Role& role, bool has_demand_changed);

 private:
  void ResetKeys();
  // `is_initial` also decides which branches are ranked, and lists them.
  void RankBranches(Role& role, bool is_initial);
  // Returns true if the key changed.
  bool RankBranch(Role& branch);
  double ComputeDominantNameShare(const Role& branch, const AskGroup& next) const;

  ShareSorter& sorter_;
  Role& root_;
  FindNextGroup find_next_group_;
  std::vector<Role*> ranked_;  // children before their parents
  size_t next_recheck_index_ = 0;
};

}  // namespace allot
