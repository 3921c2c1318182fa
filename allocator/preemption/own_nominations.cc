#include "allocator/preemption/own_nominations.h"

namespace allot {
namespace {

// Beyond one for each ask of the group.
constexpr size_t kMaxExtraNominations = 16;
constexpr uint32_t kMaxUnconditionalDisplacements = 2;

// A displacement that leaves a guarantee unmet lets `nominee` preempt again, and the ask that took
// its place may be evicted in turn. Limiting such displacements ends that loop.
bool MayDisplaceNominee(const AskGroup& group, const AskGroup& nominee) {
  if (nominee.displacement_count < kMaxUnconditionalDisplacements) return true;
  for (const Role* role = group.membership->role; role != nullptr; role = role->parent()) {
    for (const NamedAmount& guarantee : role->guarantees) {
      if (group.requested[guarantee.index()] < nominee.requested[guarantee.index()]) return false;
    }
  }
  return true;
}

}  // namespace

std::vector<AskGroup*> ListOutrankedNominations(const ClusterState& state, const AskGroup& group) {
  const Task& ask = group.head();
  const size_t max_count = kMaxExtraNominations + (group.is_atomic ? group.asks.size() : 1);
  const FitQuery query = FitQuery::ForAsk(ask, CapacityView::kFreeIgnoringNominations);
  std::vector<AskGroup*> outranked;
  for (AskGroup* other : group.membership->preemptors) {
    if (other->head().priority >= ask.priority || outranked.size() == 2 * max_count) break;
    if (!MayDisplaceNominee(group, *other)) continue;
    if (outranked.size() < max_count ||
        std::ranges::any_of(other->nomination->assignments, [&](const Assignment& item) {
          return Fits(state, query, *item.agent);
        })) {
      outranked.push_back(other);
    }
  }
  return outranked;
}

std::vector<AskGroup*> FindDisplacedNominations(UsageTracker& usage,
                                                std::span<AskGroup* const> outranked,
                                                absl::FunctionRef<bool()> attempt) {
  Transaction transaction(usage);
  for (const AskGroup* group : outranked) transaction.ExcludeNomination(*group);
  std::vector<AskGroup*> displaced;
  if (!attempt()) return displaced;
  for (size_t i = outranked.size(); i-- > 0;) {
    const Transaction::Savepoint savepoint = transaction.GetSavepoint();
    for (Assignment& assignment : outranked[i]->nomination->assignments)
      transaction.Include(assignment);
    if (attempt()) continue;
    transaction.RollbackTo(savepoint);
    displaced.push_back(outranked[i]);
  }
  return displaced;
}

}  // namespace allot
