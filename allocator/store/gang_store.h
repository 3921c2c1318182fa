// Keeps the waiting asks of each elastic gang in the groups that its running members call for.
#pragma once

#include "allocator/store/nomination_store.h"

namespace allot {

class GangStore {
 public:
  GangStore(PendingQueue& pending, NominationStore& nominations)
      : pending_(pending), nominations_(nominations) {}

  // Call it after `gang` has gained or lost an ask or a live member. `gang` may be null.
  void Regroup(Gang* gang) {
    if (gang != nullptr && gang->min_members > 0) RegroupElastic(*gang);
  }

  // The gangs that run with fewer than `min_members`, and have the asks to make up the difference.
  const auto& repairable() const { return repairable_; }

 private:
  void RegroupElastic(Gang& gang);
  void ReleaseAsks(Gang& gang);
  void SelectRequiredAsks(Gang& gang);

  PendingQueue& pending_;
  NominationStore& nominations_;
  IndexedSet<Gang, &Gang::repair_hook> repairable_;
};

}  // namespace allot
