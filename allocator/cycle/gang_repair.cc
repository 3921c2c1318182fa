#include "allocator/cycle/gang_repair.h"

namespace allot {

bool RepairsGang(const ClusterState& state, const AskGroup& group) {
  const Gang* gang = group.head().gang;
  if (gang == nullptr || gang->waiting != &group || gang->min_members == 0 || !IsComplete(group) ||
      !group.membership->framework->is_active()) {
    return false;
  }
  double largest_share = 0;
  for (const Task* ask : group.asks) {
    largest_share = std::max(largest_share, ComputeClusterShare(state, ask->request().vector));
  }
  return std::ranges::any_of(gang->running, [&](const Task* member) {
    return !member->is_victim &&
           ComputeClusterShare(state, SumScalars(member->resources)) >= largest_share;
  });
}

std::vector<AskGroup*> ListGangRepairs(const ClusterState& state, const GangStore& gangs) {
  std::vector<AskGroup*> groups;
  for (const Gang* gang : gangs.repairable()) {
    if (RepairsGang(state, *gang->waiting)) groups.push_back(gang->waiting);
  }
  std::ranges::sort(groups, {},
                    [](const AskGroup* group) { return group->head().sequence_number; });
  return groups;
}

}  // namespace allot
