// Seeded events of every type, over few ids, so that they interact. Many are rejected.
#pragma once

#include <functional>
#include <map>

#include "tests/allocator/test_allocator.h"

namespace allot::test {

class RandomEvents {
 public:
  struct Event {
    std::string name;
    std::function<absl::Status()> apply;
  };

  explicit RandomEvents(int seed);

  // What it draws depends on the seed and on the allocator's state, and on nothing else.
  Event DrawEvent();
  // The effects since the last call.
  Lines CollectEffects();
  // Applies that many events, and returns their effects.
  Lines ApplyEvents(int count);
  // Undoes everything that events can have done.
  void Clear();

  TestAllocator& allocator() { return allocator_; }

 private:
  Event DrawAgentEvent();
  Event DrawFrameworkEvent();
  Event DrawPolicyEvent();
  Event DrawOfferEvent();
  Event DrawTaskEvent();
  Event DrawClockEvent();

  std::string DrawAgentId() { return StrCat("n", random_.UniformInt(0, 4)); }
  std::string DrawFrameworkId() { return StrCat("f", random_.UniformInt(0, 4)); }
  std::string DrawTaskId() { return StrCat("t", random_.UniformInt(0, 60)); }
  std::string DrawRoleOf(const std::string& framework);
  std::pair<std::string, std::string> DrawExistingTask();
  Quantities DrawSize(int scale = 1);
  Resources DrawAgentResources();
  FrameworkSpec DrawFrameworkSpec(const std::string& id);
  Resources DrawSubset(const Resources& pool);
  std::vector<Step> DrawSteps(const Resources& pool, const std::string& role, bool may_launch);

  RandomGenerator random_;
  TestAllocator allocator_;
  std::map<OfferId, Offer> offers_;  // some of which are void
  int events_ = 0;
};

}  // namespace allot::test
