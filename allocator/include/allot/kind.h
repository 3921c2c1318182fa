// The interned parts of a resource: its name, its owner and its kind. A Catalog makes them.
#pragma once

#include <allot/intern.h>
#include <allot/resource_spec.h>

#include <memory>
#include <string>

namespace allot {

// A resource name, such as "cpus". key() is its text.
struct ResourceName : Interned {
  // The number of live kinds of this name that are exempt from quota: ranges or sets, and
  // revocable or shared scalars.
  uint32_t discrete_kinds = 0;
  uint32_t quota_exempt_kinds = 0;
};

// A role's position in the hierarchy. key() is its path, which is empty for the root.
struct RolePath : Interned {
  explicit RolePath(RefPtr<RolePath> parent_path)
      : parent(std::move(parent_path)), depth(parent ? parent->depth + 1 : 0) {}

  // Whether this is `ancestor` or lies below it.
  bool Within(const RolePath& ancestor) const {
    const RolePath* path = this;
    while (path->depth > ancestor.depth) path = path->parent.get();
    return path == &ancestor;
  }

  const RefPtr<RolePath> parent;
  const uint32_t depth;
};

struct Kind : Interned {
  enum Trait : uint8_t {
    kReserved = 1,
    kRefined = 2,  // two or more reservations
    kRevocable = 4,
    kShared = 8,
    kVolume = 16,
    kIndivisible = 32,  // never split or merged
    kHasMetadata = 64,  // has metadata besides reservations, so asks cannot use it
    kDiscrete = 128,    // ranges or a set
  };

  // `disk` is the kind that a volume is made of, and null for any other.
  Kind(const KindSpec& spec, RefPtr<ResourceName> interned_name, RefPtr<RolePath> top_role,
       RefPtr<const Kind> disk);
  ~Kind();

  bool Has(unsigned any_of) const { return (traits & any_of) != 0; }
  bool scalar() const { return !Has(kDiscrete); }
  // Limits and guarantees apply only to such resources.
  bool counts_against_quota() const { return !Has(kDiscrete | kRevocable | kShared); }

  KindSpec Spec() const;
  // As Spec(), but for a volume it describes the underlying disk.
  const KindSpec& BaseSpec() const { return disk_ ? disk_->BaseSpec() : *spec_; }

  const uint8_t traits;
  const uint32_t name_index;     // name->index(), cached to save a load
  const RefPtr<RolePath> owner;  // the root if unreserved
  const RefPtr<ResourceName> name;
  const std::optional<Volume> volume;

 private:
  // Exactly one is set. Each volume is a distinct kind, so volumes share the spec of their disk.
  const RefPtr<const Kind> disk_;
  const std::unique_ptr<const KindSpec> spec_;
};

}  // namespace allot
