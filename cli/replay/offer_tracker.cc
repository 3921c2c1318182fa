#include "cli/replay/offer_tracker.h"

#include <algorithm>

namespace allot::cli {

void OfferTracker::Record(const Parcel<v1::Updates>& updates) {
  if (!updates->offers().empty()) {
    for (const v1::Offer& offer : updates->offers()) entries_.push_back({offer.id(), &offer, true});
    // Ids increase from run to run, but may be in any order within a run.
    const auto added = std::span(entries_).last(updates->offers_size());
    if (!std::ranges::is_sorted(added, {}, &Entry::id)) std::ranges::sort(added, {}, &Entry::id);
    outstanding_ += added.size();
    runs_.push_back({entries_.back().id, updates});
  }
  for (const v1::Offer& rescind : updates->rescinds()) SetOutstanding(rescind.id(), false);
}

void OfferTracker::SetOutstanding(OfferId id, bool outstanding) {
  const auto entry = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  if (entry == entries_.end() || entry->id != id || entry->outstanding == outstanding) return;
  entry->outstanding = outstanding;
  outstanding ? ++outstanding_ : --outstanding_;
}

void OfferTracker::MarkAnswered(Entry& entry) {
  entry.outstanding = false;
  --outstanding_;
}

void OfferTracker::Reinstate(const google::protobuf::RepeatedField<uint64_t>& ids) {
  for (const OfferId id : ids) SetOutstanding(id, true);
}

const std::vector<size_t>& OfferTracker::Lookup(Index& index, absl::string_view value) {
  static const std::vector<size_t> kNone;
  for (; index.end < entries_.size(); ++index.end) {
    index.positions[(entries_[index.end].offer->*index.field)()].push_back(index.end);
  }
  const auto found = index.positions.find(value);
  if (found == index.positions.end()) return kNone;
  std::erase_if(found->second, [this](size_t at) { return !entries_[at].outstanding; });
  return found->second;
}

std::vector<OfferTracker::Entry*> OfferTracker::Match(const OfferPattern& pattern) {
  std::vector<Entry*> matches;
  const std::vector<size_t>* candidates = nullptr;
  for (const auto& [index, value] :
       {std::pair(&by_agent_, pattern.agent), std::pair(&by_framework_, pattern.framework),
        std::pair(&by_role_, pattern.role)}) {
    if (value && candidates == nullptr) candidates = &Lookup(*index, *value);
  }
  if (candidates == nullptr) {
    matches.reserve(outstanding_);
    for (Entry& entry : entries_) {
      if (entry.outstanding) matches.push_back(&entry);
    }
    return matches;
  }
  for (const size_t at : *candidates) {
    const v1::Offer& offer = *entries_[at].offer;
    if (pattern.framework.value_or(offer.framework()) == offer.framework() &&
        pattern.role.value_or(offer.role()) == offer.role()) {
      matches.push_back(&entries_[at]);
    }
  }
  return matches;
}

std::vector<Parcel<v1::Updates>> OfferTracker::Compact() {
  std::vector<Parcel<v1::Updates>> unneeded;
  if (entries_.empty() || entries_.size() < 2 * outstanding_) return unneeded;
  std::erase_if(entries_, [](const Entry& entry) { return !entry.outstanding; });
  for (Index* index : {&by_agent_, &by_framework_, &by_role_}) {
    index->positions.clear();
    index->end = 0;
  }
  auto first = entries_.begin();
  for (Run& run : std::exchange(runs_, {})) {
    const auto end = std::ranges::upper_bound(first, entries_.end(), run.last_id, {}, &Entry::id);
    if (std::exchange(first, end) == end) {
      unneeded.push_back(std::move(run.updates));
    } else {
      runs_.push_back(std::move(run));
    }
  }
  return unneeded;
}

}  // namespace allot::cli
