// Resource arithmetic. A value belongs to the Catalog that made it, and to that catalog's thread.
#pragma once

#include <absl/container/inlined_vector.h>
#include <allot/kind.h>

#include <span>
#include <string>
#include <vector>

namespace allot {

// The value of a ranges or set resource: sorted, merged, and never changed once made.
struct DiscreteValue : RefCounted {
  absl::InlinedVector<Range, 1> ranges;
  std::vector<std::string> items;

  bool operator==(const DiscreteValue& other) const {
    return ranges == other.ranges && items == other.items;
  }
};

struct Resource {
  RefPtr<const Kind> kind;
  // For ranges and sets, the number of members in thousandths, stopping at limits::kMaxSum.
  Amount amount = 0;
  RefPtr<const DiscreteValue> elements;  // null for a scalar

  ResourceSpec ToSpec() const;
  bool operator==(const Resource& other) const;
};

// At most one resource of each kind, and none of size zero. Copies share their storage until one
// of them changes.
class Resources {
 public:
  Resources() = default;
  // Adds up resources given in any order.
  static Resources Sum(std::span<Resource> parts);

  bool empty() const { return !list_; }
  size_t size() const { return list_ ? list_->items.size() : 0; }
  const Resource* begin() const { return list_ ? list_->items.begin() : nullptr; }
  const Resource* end() const { return list_ ? list_->items.end() : nullptr; }
  const Resource* Find(const Kind& kind) const;
  // Whether some resource has one of these Kind::Trait bits.
  bool Has(unsigned any_of) const { return list_ && (list_->traits & any_of) != 0; }

  // An indivisible resource is contained only at its full size.
  bool Contains(const Resources& other) const;
  bool operator==(const Resources& other) const;
  // A shared volume counts once, however often it is added.
  Resources& operator+=(const Resources& other);
  // Saturates at zero.
  Resources& operator-=(const Resources& other);
  friend Resources operator+(Resources left, const Resources& right) { return left += right; }
  friend Resources operator-(Resources left, const Resources& right) { return left -= right; }

  // The resources for which keep(resource) is true.
  template <class Predicate>
  Resources Where(Predicate keep) const {
    const Resource* const last = end();
    const Resource* next = begin();
    while (next != last && keep(*next)) ++next;
    if (next == last) return *this;
    Resources kept;
    for (const Resource& resource : std::span(begin(), next)) kept.Append(resource);
    while (++next != last) {
      if (keep(*next)) kept.Append(*next);
    }
    return kept;
  }
  // The resources with none of these Kind::Trait bits.
  Resources Without(unsigned traits) const {
    if (!Has(traits)) return *this;
    return Where([traits](const Resource& resource) { return !resource.kind->Has(traits); });
  }

  bool shares_storage() const { return list_ && !list_.unique(); }
  // Prefetch hints. PrefetchKinds() reads the memory that Prefetch() loads.
  void Prefetch() const;
  void PrefetchKinds() const;

  // The canonical text form.
  std::string ToString() const;

 private:
  struct List : RefCounted {
    uint8_t traits = 0;
    absl::InlinedVector<Resource, 4> items;  // by the kind's index
  };

  void Append(const Resource& resource);
  List& Unshared();

  RefPtr<List> list_;  // null if empty
};

}  // namespace allot
