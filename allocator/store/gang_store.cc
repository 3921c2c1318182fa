#include "allocator/store/gang_store.h"

namespace allot {
namespace {

size_t CountAsks(const AskGroup* group) { return group != nullptr ? group->asks.size() : 0; }

}  // namespace

void GangStore::RegroupElastic(Gang& gang) {
  repairable_.Remove(gang);
  if (gang.HasMinimum()) return ReleaseAsks(gang);
  SelectRequiredAsks(gang);
  if (gang.waiting == nullptr) return;
  if (!IsComplete(*gang.waiting)) {
    nominations_.Remove(*gang.waiting);
  } else if (gang.live_count > 0) {
    repairable_.Add(&gang);
  }
  pending_.Refresh(*gang.waiting);
}

// They become ordinary asks.
void GangStore::ReleaseAsks(Gang& gang) {
  if (gang.waiting != nullptr) nominations_.Remove(*gang.waiting);
  while (gang.waiting != nullptr) pending_.MoveToOrdinaryGroup(gang.waiting->head());
  while (gang.surplus != nullptr) pending_.MoveToOrdinaryGroup(gang.surplus->head());
}

// Leaves the first asks, as many as the gang is missing, in `waiting`, and the others in `surplus`.
void GangStore::SelectRequiredAsks(Gang& gang) {
  if (CountAsks(gang.waiting) + CountAsks(gang.surplus) < gang.asks.size()) {
    for (Task* ask : gang.asks) {
      if (ask->group == gang.waiting || ask->group == gang.surplus) continue;
      nominations_.Remove(*ask->group);
      pending_.MoveToGangGroup(*ask, gang.surplus);
    }
  }
  const size_t missing_count = gang.GetMissingCount();
  const auto get_last = [&]() -> Task& { return **gang.waiting->asks.rbegin(); };
  const auto move = [&](Task& ask, AskGroup*& destination) {
    if (gang.waiting != nullptr) nominations_.Remove(*gang.waiting);
    pending_.MoveToGangGroup(ask, destination);
  };
  while (gang.surplus != nullptr &&
         (CountAsks(gang.waiting) < missing_count ||
          AskGroup::ByPriorityThenAge()(&gang.surplus->head(), &get_last()))) {
    move(gang.surplus->head(), gang.waiting);
  }
  while (CountAsks(gang.waiting) > missing_count) move(get_last(), gang.surplus);
}

}  // namespace allot
