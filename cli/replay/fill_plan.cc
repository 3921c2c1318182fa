#include "cli/replay/fill_plan.h"

#include <algorithm>

#include "base/status.h"
#include "messages/resource_reader.h"

namespace allot::cli {
namespace {

uint32_t CountFits(const Resources& offered, const Resources& size, uint32_t max_value) {
  if (!offered.Contains(size)) return 0;
  Amount fits = max_value;
  for (const Resource& part : size) {
    const bool divisible = !part.kind->Has(Kind::kIndivisible | Kind::kDiscrete);
    fits = std::min(fits, divisible ? offered.Find(*part.kind)->amount / part.amount : 1);
  }
  return static_cast<uint32_t>(fits);
}

// Sorts by contiguous copies of the keys, since the offers' own strings have poor locality.
void SortByNames(std::vector<FilledOffer>& plan) {
  struct SortEntry {
    size_t begin;
    size_t size;
    FilledOffer filled;
  };
  std::string keys;
  std::vector<SortEntry> keyed;
  keyed.reserve(plan.size());
  for (const FilledOffer& filled : plan) {
    const v1::Offer& offer = *filled.entry->offer;
    const size_t begin = keys.size();
    absl::StrAppend(&keys, offer.framework(), " ", offer.role(), " ", offer.agent());
    keyed.push_back({begin, keys.size() - begin, filled});
  }
  std::ranges::stable_sort(keyed, {}, [&keys](const SortEntry& key) {
    return std::string_view(keys.data() + key.begin, key.size);
  });
  std::ranges::transform(keyed, plan.begin(), &SortEntry::filled);
}

}  // namespace

absl::StatusOr<std::vector<FilledOffer>> PlanFill(const std::vector<OfferTracker::Entry*>& offers,
                                                  const ResourceMessages& size, uint32_t count,
                                                  Catalog& catalog) {
  ResourceReader reader(catalog);
  ALLOT_ASSIGN_OR_RETURN(task, reader.Read(size));
  if (task.empty()) return FailedPreconditionError("a task cannot be empty");
  std::vector<FilledOffer> plan;
  plan.reserve(offers.size());
  for (OfferTracker::Entry* entry : offers) {
    ALLOT_ASSIGN_OR_RETURN(offered, reader.Read(entry->offer->resources()));
    plan.push_back({entry, CountFits(offered, task, count)});
  }
  SortByNames(plan);
  return plan;
}

}  // namespace allot::cli
