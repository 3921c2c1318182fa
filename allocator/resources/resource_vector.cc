#include "allocator/resources/resource_vector.h"

#include <allot/limits.h>

#include "base/bit_set.h"
#include "base/status.h"

namespace allot {

Amount& ResourceVector::GetOverflowEntry(NameIndex name) {
  if (!overflow_) overflow_ = std::make_unique<std::vector<Amount>>();
  if (name >= size()) overflow_->resize(name + 1 - kInlineSize);
  return (*overflow_)[name - kInlineSize];
}

void ResourceVector::AddOverflow(const ResourceVector& other, Amount times) {
  for (NameIndex name = other.size(); name-- > kInlineSize;) {
    if (other[name] != 0) GetOverflowEntry(name) += times * other[name];
  }
}

bool ResourceVector::EqualsOverflow(const ResourceVector& other) const {
  for (NameIndex name = kInlineSize; name < std::max(size(), other.size()); ++name) {
    if ((*this)[name] != other[name]) return false;
  }
  return true;
}

bool ReachesAnyThreshold(const Resources& resources, const ResourceVector& thresholds) {
  if (thresholds.IsZero()) return false;
  ResourceVector sum;
  return std::ranges::any_of(resources, [&](const Resource& resource) {
    const NameIndex name = resource.kind->name_index;
    return thresholds[name] > 0 && (sum.At(name) += resource.amount) >= thresholds[name];
  });
}

absl::StatusOr<SparseResourceVector> InternAmounts(const Quantities& quantities, Amount max_amount,
                                                   Zeros zeros, Catalog& catalog) {
  SparseResourceVector amounts;
  BitSet seen;
  for (const auto& [text, amount] : quantities) {
    ALLOT_ASSIGN_OR_RETURN(name, catalog.InternName(text));
    if (seen.Has(name->index())) return InvalidArgumentError(Quoted(text), " is given twice");
    seen.Set(name->index(), true);
    if (amount < 0) return OutOfRangeError("the amount of ", Quoted(text), " is negative");
    if (amount > max_amount) {
      return OutOfRangeError("the amount of ", Quoted(text), " is past the limit of ",
                             FormatAmount(max_amount));
    }
    amounts.push_back({std::move(name), amount});
  }
  if (zeros == Zeros::kDrop) {
    const auto is_zero = [](const NamedAmount& item) { return item.amount == 0; };
    amounts.erase(std::remove_if(amounts.begin(), amounts.end(), is_zero), amounts.end());
  }
  std::ranges::sort(amounts, {},
                    [](const NamedAmount& item) -> const std::string& { return item.name->key(); });
  return amounts;
}

const NamedAmount* FindAmount(const SparseResourceVector& amounts, NameIndex name) {
  const auto* found = std::ranges::find(amounts, name, &NamedAmount::index);
  return found == amounts.end() ? nullptr : found;
}

absl::Status CheckSum(absl::string_view what, const ResourceVector& sum,
                      const ResourceVector& added, const Catalog& catalog, Amount times) {
  for (NameIndex name = 0; name < added.size(); ++name) {
    if (added[name] > 0 && added[name] > (limits::kMaxSum - sum[name]) / times) {
      return OutOfRangeError("the sum of ", Quoted(catalog.names().At(name)->key()), " over ", what,
                             " would be past the limit of ", FormatAmount(limits::kMaxSum));
    }
  }
  return absl::OkStatus();
}

Quantities ToQuantities(const SparseResourceVector& amounts) {
  Quantities quantities;
  for (const NamedAmount& item : amounts) quantities.push_back({item.name->key(), item.amount});
  return quantities;
}

Quantities ToQuantities(const ResourceVector& vector, const Catalog& catalog) {
  Quantities quantities;
  for (NameIndex name = 0; name < vector.size(); ++name) {
    if (vector[name] != 0) quantities.push_back({catalog.names().At(name)->key(), vector[name]});
  }
  std::ranges::sort(quantities, {}, &Quantity::name);
  return quantities;
}

}  // namespace allot
