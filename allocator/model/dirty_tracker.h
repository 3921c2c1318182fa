// Records which caches each change invalidates. Setters call Record(); each cache reads its dirty
// set when it is next used, so there are no callbacks.
#pragma once

#include <vector>

#include "allocator/model/agent.h"
#include "allocator/model/change_log.h"

namespace allot {

// The caches, as bits.
enum Cache : uint8_t {
  kOfferScan = 1,      // the agent must be evaluated for offers again
  kAgentIndex = 2,     // the agent's entry in the index is stale
  kCapacityEpoch = 4,  // an ask that did not fit the empty cluster may fit it now
  kCycleResult = 8,    // an allocation cycle may grant something
  kRunNeeded = 16,     // and it should run before the next periodic one
  kFullClasses = 32,   // an ask class that fitted no agent may fit this one now
};

// Each value is the set of caches that the change invalidates.
enum class AgentChange : uint8_t {
  kTentativeFree = kAgentIndex,  // inside a transaction
  kAllocations = kOfferScan | kCycleResult,
  kRelease = kFullClasses,
  kTasks = kCycleResult | kRunNeeded,
  // Its total, usability, attributes or maintenance window.
  kCapacity = kFullClasses | kOfferScan | kAgentIndex | kCapacityEpoch | kCycleResult | kRunNeeded,
  kFilterRemoved = kOfferScan | kCycleResult | kRunNeeded,
  kNominationRemoved = kFullClasses | kOfferScan | kCapacityEpoch | kCycleResult | kRunNeeded,
};

enum class ClusterChange : uint8_t {
  // A cycle would repeat the inverse offer, so requesting one could make the caller spin.
  kInverseOfferAnswered = kCycleResult,
  // Asks, filters, suppression, activation, inverse offers or an elapsed wait.
  kDemand = kCycleResult | kRunNeeded,
  // Subscriptions, weights, quota or limits.
  kPolicy = kCapacityEpoch | kCycleResult | kRunNeeded,
};

class DirtyTracker {
 public:
  void Record(AgentChange change, const Agent& agent) {
    const auto caches = static_cast<uint8_t>(change);
    if ((caches & kOfferScan) != 0) SetOfferState(agent, dirty_agents_, clean_agents_);
    if ((caches & kAgentIndex) != 0) index_dirty_slots_.Add(agent.slot);
    if ((caches & kFullClasses) != 0) {
      released_slots_.Add(agent.slot);
      ++release_count_;
    }
    if (change == AgentChange::kCapacity)
      change_log_.Append({agent.slot, 0, ChangeLog::Type::kConfigure});
    Invalidate(caches);
  }
  void Record(ClusterChange change) {
    if (change == ClusterChange::kPolicy) ++policy_epoch_;
    Invalidate(static_cast<uint8_t>(change));
  }
  void Record(const ChangeLog::Entry& change) { change_log_.Append(change); }

  // The slots of the usable agents with free resources, in two sets. An agent is clean if it
  // yielded no offer in an earlier cycle and has not changed since: only a role membership that
  // needs a full scan can get an offer there.
  const BitSet& dirty_agents() const { return dirty_agents_; }
  const BitSet& clean_agents() const { return clean_agents_; }
  void MarkOfferClean(const Agent& agent) { SetOfferState(agent, clean_agents_, dirty_agents_); }

  // Some of these slots may be vacant.
  const std::vector<uint32_t>& index_dirty_slots() const { return index_dirty_slots_.slots; }
  void ClearIndexDirtySlots() { index_dirty_slots_.Clear(); }
  const std::vector<uint32_t>& released_slots() const { return released_slots_.slots; }
  void ClearReleasedSlots() { released_slots_.Clear(); }
  uint64_t release_count() const { return release_count_; }

  // By index, which a new class may have taken over from a deleted one.
  void RecordNewAskClass(const AskClass& ask_class) {
    new_ask_classes_.Set(ask_class.index(), true);
  }
  const BitSet& new_ask_classes() const { return new_ask_classes_; }
  void ClearNewAskClasses() { new_ask_classes_.Clear(); }

  uint64_t capacity_epoch() const { return capacity_epoch_; }
  // Counts each ClusterChange::kPolicy.
  uint64_t policy_epoch() const { return policy_epoch_; }
  // Rises with every lasting change, and with every cycle.
  uint64_t change_count() const { return change_count_; }
  const ChangeLog& change_log() const { return change_log_; }

  bool IsRunNeeded() const { return (cycle_flags_ & kRunNeeded) != 0; }
  // Returns false if nothing has changed since the previous cycle began.
  bool BeginCycle() {
    ++change_count_;
    return (std::exchange(cycle_flags_, 0) & kCycleResult) != 0;
  }
  // A cycle's own grants do not request another one.
  void EndCycle() { cycle_flags_ &= ~kRunNeeded; }

 private:
  struct SlotSet {
    void Add(uint32_t slot) {
      if (is_member.Has(slot)) return;
      is_member.Set(slot, true);
      slots.push_back(slot);
    }
    void Clear() {
      for (const uint32_t slot : slots) is_member.Set(slot, false);
      slots.clear();
    }

    BitSet is_member;
    std::vector<uint32_t> slots;
  };

  static void SetOfferState(const Agent& agent, BitSet& new_set, BitSet& old_set) {
    new_set.Set(agent.slot, agent.is_usable() && !agent.free().empty());
    old_set.Set(agent.slot, false);
  }
  void Invalidate(uint8_t caches) {
    if ((caches & kCapacityEpoch) != 0) ++capacity_epoch_;
    if ((caches & kCycleResult) != 0) ++change_count_;
    cycle_flags_ |= caches & (kCycleResult | kRunNeeded);
  }

  BitSet dirty_agents_;
  BitSet clean_agents_;
  SlotSet index_dirty_slots_;
  SlotSet released_slots_;
  uint64_t release_count_ = 0;
  BitSet new_ask_classes_;
  uint64_t capacity_epoch_ = 1;
  uint64_t policy_epoch_ = 0;
  uint64_t change_count_ = 0;
  ChangeLog change_log_;
  uint8_t cycle_flags_ = 0;
};

}  // namespace allot
