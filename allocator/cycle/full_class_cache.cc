#include "allocator/cycle/full_class_cache.h"

namespace allot {
namespace {

// More released agents share bounds.
constexpr size_t kMaxBounds = 8;
// With more released agents, a grant does not tighten the bounds.
constexpr size_t kMaxAgentsToRecompute = 64;

std::array<float, 4> FoldAmounts(const ResourceVector& vector) {
  std::array<Amount, 4> sums{};
  vector.ForEach([&](NameIndex name, Amount amount) { sums[name % sums.size()] += amount; });
  std::array<float, 4> amounts{};
  std::ranges::transform(sums, amounts.begin(), [](Amount sum) { return static_cast<float>(sum); });
  return amounts;
}

}  // namespace

void FullClassCache::BeginCycle() {
  if (classes_.size() == 0) entries_.clear();
  state_.dirty.new_ask_classes().ForEach([&](uint32_t index) {
    if (index < entries_.size()) entries_[index].is_full = false;
  });
  state_.dirty.ClearNewAskClasses();
}

void FullClassCache::UpdateBounds() {
  if (release_count_ != state_.dirty.release_count() ||
      state_.dirty.released_slots().size() <= kMaxAgentsToRecompute) {
    ComputeBounds();
  }
}

void FullClassCache::ComputeBounds() {
  release_count_ = state_.dirty.release_count();
  bounds_.clear();
  selectors_.Clear();
  size_t agent_count = 0;
  for (const uint32_t slot : state_.dirty.released_slots()) {
    const Agent* agent = state_.agents.At(slot);
    if (agent == nullptr || !agent->is_usable() || agent->is_held() || agent->free().empty())
      continue;
    if (bounds_.size() < kMaxBounds) bounds_.emplace_back();
    Amounts& bound = bounds_[agent_count++ % kMaxBounds];
    std::ranges::transform(bound, FoldAmounts(SumScalars(agent->free(), Kind::kHasMetadata)),
                           bound.begin(), std::ranges::max);
    selectors_ |= state_.selectors.GetMatches(agent->properties(), false);
    if (state_.selectors.has_hostname_selectors()) {
      selectors_ |= state_.selectors.GetMatches(agent->properties(), true);
    }
  }
}

bool FullClassCache::SearchAgents(uint32_t class_index) {
  AskClass* ask_class = classes_.At(class_index);
  if (ask_class == nullptr) return true;
  if (placer_.FitsInAnyRole(*ask_class)) return false;
  if (entries_.size() <= class_index) entries_.resize(classes_.index_end());
  entries_[class_index] = {.request = FoldAmounts(ask_class->request->vector),
                           .selector_index = ask_class->selector->index(),
                           .has_filter = static_cast<bool>(ask_class->filter),
                           .is_full = true};
  return true;
}

void FullClassCache::EndCycle() {
  if (!entries_.empty() && !state_.dirty.released_slots().empty()) {
    ComputeBounds();
    for (Entry& entry : entries_) {
      if (MayFitReleased(entry)) entry.is_full = false;
    }
  }
  state_.dirty.ClearReleasedSlots();
}

}  // namespace allot
