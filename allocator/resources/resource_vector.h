// The two internal forms of quantities: dense for sums, and sparse for user input.
#pragma once

#include <absl/container/inlined_vector.h>
#include <allot/catalog.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>

namespace allot {

using NameIndex = uint32_t;

inline constexpr Amount kUnlimited = std::numeric_limits<Amount>::max();

// Subtraction that stops at zero.
inline Amount SaturatingSubtract(Amount left, Amount right) {
  return left > right ? left - right : 0;
}

// Keeps its name interned. The amount may be zero.
struct NamedAmount {
  RefPtr<ResourceName> name;
  Amount amount = 0;
  NameIndex index() const { return name->index(); }
};
using SparseResourceVector = absl::InlinedVector<NamedAmount, 2>;  // sorted by name

// An amount for each resource name, by NameIndex. It does not keep the names interned.
class ResourceVector {
 public:
  ResourceVector() = default;
  ResourceVector(const ResourceVector& other) { Add(other); }
  ResourceVector(ResourceVector&&) = default;
  ResourceVector& operator=(const ResourceVector& other) { return *this = ResourceVector(other); }
  ResourceVector& operator=(ResourceVector&&) = default;

  // The amounts at this index and above are zero.
  NameIndex size() const {
    return kInlineSize + (overflow_ ? static_cast<NameIndex>(overflow_->size()) : 0);
  }
  Amount operator[](NameIndex name) const {
    return name < kInlineSize ? inline_[name]
           : name < size()    ? (*overflow_)[name - kInlineSize]
                              : 0;
  }
  Amount& At(NameIndex name) { return name < kInlineSize ? inline_[name] : GetOverflowEntry(name); }
  bool IsZero() const { return *this == ResourceVector(); }
  bool operator==(const ResourceVector& other) const {
    Amount different = 0;
    for (NameIndex name = 0; name < kInlineSize; ++name)
      different |= inline_[name] ^ other.inline_[name];
    return different == 0 && ((!overflow_ && !other.overflow_) || EqualsOverflow(other));
  }

  // Calls visit(name, amount) for each nonzero amount.
  template <class Visit>
  void ForEach(Visit visit) const {
#pragma GCC unroll 8
    for (NameIndex name = 0; name < kInlineSize; ++name) {
      if (inline_[name] != 0) visit(name, inline_[name]);
    }
    for (NameIndex name = kInlineSize; name < size(); ++name) {
      if ((*this)[name] != 0) visit(name, (*this)[name]);
    }
  }

  // `times` is negative to subtract.
  void Add(const ResourceVector& other, Amount times = 1) {
#pragma GCC unroll 8
    for (NameIndex name = 0; name < kInlineSize; ++name)
      inline_[name] += times * other.inline_[name];
    if (other.overflow_) AddOverflow(other, times);
  }
  void Add(const SparseResourceVector& amounts, Amount times = 1) {
    for (const NamedAmount& item : amounts) At(item.index()) += times * item.amount;
  }

  // For a vector of minimums, in which zero means unset: lowers the entry to `amount`.
  void UpdateMinimum(NameIndex name, Amount amount) {
    if ((*this)[name] == 0 || amount < (*this)[name]) At(name) = amount;
  }

  bool Covers(const SparseResourceVector& requested) const {
    return std::ranges::all_of(
        requested, [&](const NamedAmount& item) { return (*this)[item.index()] >= item.amount; });
  }

 private:
  // Most clusters have at max_amount this many names, so that addition takes a few instructions.
  static constexpr NameIndex kInlineSize = 6;

  Amount& GetOverflowEntry(NameIndex name);
  void AddOverflow(const ResourceVector& other, Amount times);
  bool EqualsOverflow(const ResourceVector& other) const;

  std::array<Amount, kInlineSize> inline_{};
  std::unique_ptr<std::vector<Amount>> overflow_;
};

// Sums the scalars that have none of these Kind::Trait bits.
inline ResourceVector SumScalars(const Resources& resources, unsigned without = 0) {
  ResourceVector vector;
  for (const Resource& resource : resources) {
    const Kind& kind = *resource.kind;
    if (!kind.Has(without | Kind::kDiscrete)) vector.At(kind.name_index) += resource.amount;
  }
  return vector;
}

// Whether `resources` reaches at thresholds one of the `thresholds`. Ranges and sets count their
// members.
bool ReachesAnyThreshold(const Resources& resources, const ResourceVector& thresholds);

inline constexpr unsigned kExemptFromQuota = Kind::kDiscrete | Kind::kRevocable | Kind::kShared;

// The scalar amount of `name` in `resources`, without revocable and shared amounts.
inline Amount SumNamedScalars(const Resources& resources, NameIndex name) {
  Amount amount = 0;
  for (const Resource& resource : resources) {
    if (resource.kind->name_index == name && resource.kind->counts_against_quota())
      amount += resource.amount;
  }
  return amount;
}

enum class Zeros : bool { kDrop, kKeep };

// Rejects a duplicate name, and an amount that is negative or above `max_amount`.
absl::StatusOr<SparseResourceVector> InternAmounts(const Quantities& quantities, Amount max_amount,
                                                   Zeros zeros, Catalog& catalog);
// Returns null if `amounts` has no entry for `name`.
const NamedAmount* FindAmount(const SparseResourceVector& amounts, NameIndex name);
// Returns an error if `sum` + `times` * `added` exceeds limits::kMaxSum. `what` names the sum.
absl::Status CheckSum(absl::string_view what, const ResourceVector& sum,
                      const ResourceVector& added, const Catalog& catalog, Amount times = 1);

Quantities ToQuantities(const SparseResourceVector& amounts);
Quantities ToQuantities(const ResourceVector& vector, const Catalog& catalog);

}  // namespace allot
