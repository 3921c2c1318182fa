#include <allot/resources.h>

#include <algorithm>

#include "allocator/resources/discrete_value.h"
#include "base/prefetch.h"

namespace allot {
namespace {

uint32_t Position(const Resource& resource) { return resource.kind->index(); }

// The first resource that is not before `kind`. A linear search, as it is usually the first one.
template <class Iterator>
Iterator Seek(Iterator first, Iterator last, const Kind& kind) {
  if (first == last || first->kind.get() == &kind) return first;
  return std::ranges::lower_bound(first, last, kind.index(), {}, Position);
}

void SetElements(Resource& resource, RefPtr<const DiscreteValue> elements) {
  resource.amount = ComputeAmount(*elements);
  resource.elements = std::move(elements);
}

void Add(Resource& sum, const Resource& part) {
  if (part.elements) {
    SetElements(sum, Union(*sum.elements, *part.elements));
  } else if (sum.kind->Has(Kind::kShared)) {
    sum.amount = part.amount;
  } else {
    sum.amount += part.amount;
  }
}

void Subtract(Resource& rest, const Resource& part) {
  if (!part.elements) {
    rest.amount = std::max<Amount>(0, rest.amount - part.amount);
  } else if (rest.elements == part.elements) {
    rest.amount = 0;
  } else {
    SetElements(rest, Difference(*rest.elements, *part.elements));
  }
}

bool Covers(const Resource& outer, const Resource& inner) {
  if (inner.elements) return Includes(*outer.elements, *inner.elements);
  return outer.kind->Has(Kind::kIndivisible) ? outer.amount == inner.amount
                                             : outer.amount >= inner.amount;
}

// Adds up resources of one kind, with one sort for all their ranges or members.
Resource SumOfKind(std::span<Resource> parts) {
  Resource sum = std::move(parts.front());
  if (parts.size() == 1) return sum;
  if (!sum.elements) {
    for (const Resource& part : parts.subspan(1)) Add(sum, part);
    return sum;
  }
  auto* all = new DiscreteValue(*sum.elements);
  RefPtr<const DiscreteValue> elements(all);
  for (const Resource& part : parts.subspan(1)) {
    const DiscreteValue& more = *part.elements;
    all->ranges.insert(all->ranges.end(), more.ranges.begin(), more.ranges.end());
    all->items.insert(all->items.end(), more.items.begin(), more.items.end());
  }
  Normalize(*all);
  SetElements(sum, std::move(elements));
  return sum;
}

}  // namespace

ResourceSpec Resource::ToSpec() const {
  if (!elements) return {.kind = kind->Spec(), .amount = amount};
  return {.kind = kind->Spec(),
          .ranges = {elements->ranges.begin(), elements->ranges.end()},
          .items = elements->items};
}

bool Resource::operator==(const Resource& other) const {
  return kind == other.kind && amount == other.amount &&
         (elements == other.elements || *elements == *other.elements);
}

Resources Resources::Sum(std::span<Resource> parts) {
  if (!std::ranges::is_sorted(parts, {}, Position)) std::ranges::sort(parts, {}, Position);
  Resources sum;
  for (size_t first = 0, last = 0; first < parts.size(); first = last) {
    while (last < parts.size() && parts[last].kind == parts[first].kind) ++last;
    const Resource resource = SumOfKind(parts.subspan(first, last - first));
    if (resource.amount == 0) continue;
    if (sum.empty()) sum.Unshared().items.reserve(parts.size() - first);
    sum.Append(resource);
  }
  return sum;
}

const Resource* Resources::Find(const Kind& kind) const {
  const Resource* found = Seek(begin(), end(), kind);
  return found != end() && found->kind.get() == &kind ? found : nullptr;
}

bool Resources::Contains(const Resources& other) const {
  if (list_ == other.list_) return true;
  if (other.size() > size()) return false;
  const Resource* position = begin();
  const Resource* last = end();
  for (const Resource& operand : other) {
    position = Seek(position, last, *operand.kind);
    if (position == last || position->kind != operand.kind || !Covers(*position, operand))
      return false;
    ++position;
  }
  return true;
}

bool Resources::operator==(const Resources& other) const {
  return list_ == other.list_ || std::ranges::equal(*this, other);
}

Resources& Resources::operator+=(const Resources& other) {
  if (other.empty()) return *this;
  if (empty()) return *this = other;
  List& list = Unshared();
  list.traits |= other.list_->traits;
  absl::InlinedVector<const Resource*, 8> missing;
  Resource* position = list.items.begin();
  for (const Resource& operand : other) {
    position = Seek(position, list.items.end(), *operand.kind);
    if (position != list.items.end() && position->kind == operand.kind) {
      Add(*position++, operand);
    } else {
      missing.push_back(&operand);
    }
  }
  if (missing.empty()) return *this;

  // Merges from the back, so that nothing moves twice.
  list.items.resize(list.items.size() + missing.size());
  Resource* merged = list.items.end();
  Resource* unmerged = merged - missing.size();
  for (; !missing.empty(); missing.pop_back()) {
    Resource* place = Seek(list.items.begin(), unmerged, *missing.back()->kind);
    merged = std::move_backward(place, unmerged, merged);
    *--merged = *missing.back();
    unmerged = place;
  }
  return *this;
}

Resources& Resources::operator-=(const Resources& other) {
  if (empty() || other.empty()) return *this;
  if (list_ == other.list_) return *this = {};
  List& list = Unshared();
  Resource* first_gone = nullptr;
  Resource* position = list.items.begin();
  for (const Resource& operand : other) {
    position = Seek(position, list.items.end(), *operand.kind);
    if (position == list.items.end() || position->kind != operand.kind) continue;
    Subtract(*position, operand);
    if (position->amount == 0 && first_gone == nullptr) first_gone = position;
    ++position;
  }
  if (first_gone == nullptr) return *this;

  const auto gone = [](const Resource& resource) { return resource.amount == 0; };
  list.items.erase(std::remove_if(first_gone, list.items.end(), gone), list.items.end());
  if (list.items.empty()) return *this = {};
  const uint8_t traits_before = std::exchange(list.traits, 0);
  for (const Resource& resource : list.items) {
    list.traits |= resource.kind->traits;
    if (list.traits == traits_before) break;
  }
  return *this;
}

void Resources::Prefetch() const {
  if (list_) PrefetchUpTo(*list_, list_->items);
}

void Resources::PrefetchKinds() const {
  if (!Has(Kind::kReserved)) return;  // unreserved kinds are few, and stay in the cache
  for (const Resource& resource : *this) PrefetchUpTo(*resource.kind, resource.kind->owner);
}

void Resources::Append(const Resource& resource) {
  List& list = Unshared();
  list.traits |= resource.kind->traits;
  list.items.push_back(resource);
}

Resources::List& Resources::Unshared() {
  if (!list_) {
    list_ = RefPtr<List>(new List);
  } else if (!list_.unique()) {
    list_ = RefPtr<List>(new List(*list_));
  }
  return *list_;
}

}  // namespace allot
