// The part of an agent's resources that asks can use: scalars without metadata.
#pragma once

#include "allocator/resources/resource_vector.h"

namespace allot {

// Whether asks in `role` may use `kind`. A null `role` means any role.
inline bool IsUsableByAsks(const Kind& kind, const RolePath* role) {
  return !kind.Has(Kind::kDiscrete | Kind::kHasMetadata) &&
         (!kind.Has(Kind::kReserved) || role == nullptr || role->Within(*kind.owner));
}

inline Resources FilterUsableByAsks(const Resources& pool, const RolePath& role) {
  return pool.Where(
      [&](const Resource& resource) { return IsUsableByAsks(*resource.kind, &role); });
}

// The amount of `name` in `pool` that asks in `role` may use, ignoring quota.
inline Amount GetAvailableAmount(const Resources& pool, NameIndex name, const RolePath* role) {
  Amount available = 0;
  for (const Resource& resource : pool) {
    if (resource.kind->name_index == name && IsUsableByAsks(*resource.kind, role)) {
      available += resource.amount;
    }
  }
  return available;
}

}  // namespace allot
