#include "allocator/accounting/quota_enforcer.h"

#include "allocator/accounting/transaction.h"
#include "allocator/resources/ask_resources.h"

namespace allot {
namespace {

Resources SumCopies(std::span<const Resource> parts) {
  absl::InlinedVector<Resource, 4> copy(parts.begin(), parts.end());
  return Resources::Sum({copy.data(), copy.size()});
}

// Reduces `group`, the resources of one owner, and subtracts the result from the other arguments.
// Returns true if it reduced any.
bool ClampGroup(std::span<Resource> group, RemainingQuota& limits, RemainingQuota& headroom,
                ResourceVector* requested) {
  bool is_clamped = false;
  for (Resource& resource : group) {
    const Kind& kind = *resource.kind;
    if (!kind.counts_against_quota()) continue;
    const NameIndex name = kind.name_index;
    const bool uses_headroom = !kind.Has(Kind::kVolume);
    Amount allowed =
        std::min({resource.amount, limits[name], uses_headroom ? headroom[name] : kUnlimited,
                  requested != nullptr ? (*requested)[name] : kUnlimited});
    if (allowed < resource.amount) {
      is_clamped = true;
      if (kind.Has(Kind::kIndivisible)) allowed = 0;
    }
    resource.amount = allowed;
    limits.Subtract(name, allowed);
    if (uses_headroom) headroom.Subtract(name, allowed);
    if (requested != nullptr) requested->At(name) -= allowed;
  }
  return is_clamped;
}

}  // namespace

absl::InlinedVector<Resource, 4> SortByConsumptionOrder(const Resources& pool) {
  absl::InlinedVector<Resource, 4> sorted(pool.begin(), pool.end());
  // Bounds are per name, so the order matters only if a name has several kinds.
  if (!pool.Has(Kind::kReserved | Kind::kHasMetadata)) return sorted;
  std::ranges::sort(sorted, [](const Resource& left, const Resource& right) {
    const uint32_t left_depth = left.kind->owner->depth;
    const uint32_t right_depth = right.kind->owner->depth;
    if (left_depth != right_depth) return left_depth > right_depth;
    return left.kind->key() < right.kind->key();
  });
  return sorted;
}

Resources SelectResources(const Resources& pool, ResourceVector requested) {
  auto parts = SortByConsumptionOrder(pool);
  RemainingQuota unbounded;
  ClampGroup({parts.data(), parts.size()}, unbounded, unbounded, &requested);
  return Resources::Sum({parts.data(), parts.size()});
}

Resources QuotaEnforcer::ClampToQuota(RoleMembership& membership, Agent& agent,
                                      const Resources& pool, QuotaMode mode,
                                      const ResourceVector* requested) const {
  if (!QuotaChecker::HasQuotaBounds(membership, mode)) {
    return requested != nullptr ? SelectResources(pool, *requested) : pool;
  }
  // `pool` may be the agent's free resources, which the transaction changes.
  const Resources unclamped = pool;  // NOLINT(performance-unnecessary-copy-initialization)
  auto parts = SortByConsumptionOrder(unclamped);
  ResourceVector unselected = requested != nullptr ? *requested : ResourceVector();
  Transaction transaction(usage_);
  bool is_clamped = false;
  for (std::span<Resource> rest(parts.data(), parts.size()); !rest.empty();) {
    const RolePath& owner = *rest.front().kind->owner;
    size_t count = 1;
    while (count < rest.size() && rest[count].kind->owner.get() == &owner) ++count;
    RemainingQuota limits;
    RemainingQuota headroom;
    quota_.ForEachBound(membership, owner, mode, [&](const QuotaBound& bound) {
      (bound.type == QuotaBound::Type::kHeadroom ? headroom : limits)
          .AddBound(bound.name, bound.allowed);
    });
    is_clamped |= ClampGroup(rest.first(count), limits, headroom,
                             requested != nullptr ? &unselected : nullptr);
    if (count < rest.size()) {  // the next owner's bounds depend on what is selected so far
      transaction.Assume(Allocation{.membership = &membership,
                                    .agent = &agent,
                                    .resources = SumCopies(rest.first(count)),
                                    .is_nominated = mode.on_empty_cluster});
    }
    rest = rest.subspan(count);
  }
  return is_clamped ? Resources::Sum({parts.data(), parts.size()}) : unclamped;
}

Resources QuotaEnforcer::SelectWithinQuota(RoleMembership& membership, Agent& agent,
                                           const Resources& pool, const ResourceVector& requested,
                                           QuotaMode mode) const {
  Resources selected = ClampToQuota(
      membership, agent, FilterUsableByAsks(pool, *membership.role->path), mode, &requested);
  return SumScalars(selected) == requested ? selected : Resources();
}

}  // namespace allot
