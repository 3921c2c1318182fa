#include "allocator/cycle/grant_loop.h"

#include <glog/logging.h>

namespace allot {
namespace {

// With more skipped entries than this, raised bounds reset them only after the loop has finished.
constexpr size_t kMaxSkippedForReset = 256;

}  // namespace

bool CountsInPass(const ClusterState& state, UsageTracker& usage, const AskGroup& group,
                  Pass pass) {
  if (pass == Pass::kFairShare) return true;
  // The group's own nomination counts against its entitlement.
  Transaction transaction(usage);
  transaction.ExcludeNomination(group);
  const ResourceVector entitlement = ComputeEntitlement(*group.membership->role, state.root());
  for (NameIndex name = 0; name < entitlement.size(); ++name) {
    if (entitlement[name] > 0 && group.requested[name] > 0) return true;
  }
  return false;
}

GrantLoop::GrantLoop(ClusterState& state, Accounting& accounting, Stores& stores, Placers& placers,
                     HoldServices& holds, FullClassCache& full_classes, OfferGenerator& offers,
                     Pass pass)
    : state_(state),
      usage_(accounting.usage),
      quota_(accounting.quota),
      stores_(stores),
      placers_(placers),
      full_classes_(full_classes),
      offers_(offers),
      pass_(pass),
      backfiller_(holds.backfiller),
      holds_(state, accounting, stores, placers, holds),
      skipped_groups_(stores.pending),
      skipped_memberships_(state.frameworks) {
  if (state.options.role_sorter == Sorter::kHdrf) {
    hdrf_.emplace(state.sorter, state.root(),
                  [this](const Role& subtree) { return FindCandidate(subtree, false).group; });
  }
}

void GrantLoop::Run() {
  do {
    ResetSkipSets();
    while (RunStep()) {
      if (has_raised_bounds_ && skipped_groups_.size() + cursors_.size() <= kMaxSkippedForReset) {
        ResetSkipSets();
      }
    }
  } while (has_raised_bounds_ || may_satisfy_skipped_);
}

bool GrantLoop::RunStep() {
  if (!serves_guarantees() && holds_.HoldLongestOverdue()) {
    ResetSkipSets();
    return true;
  }
  const GrantCandidate next = FindCandidate(state_.root(), true);
  if (next.group == nullptr) return false;
  if (!serves_guarantees() && next.is_placeable && holds_.ReserveFirstInOrder(*next.group)) {
    ResetSkipSets();
  } else if (!OfferBefore(*next.group->membership)) {
    Grant(next);
  }
  return true;
}

void GrantLoop::ResetSkipSets() {
  has_raised_bounds_ = false;
  may_satisfy_skipped_ = false;
  open_classes_ = DemandMask::AnyAskClass() | DemandMask::HoldReady();
  full_class_counts_ = {};
  full_classes_.UpdateBounds();
  placeable_gangs_.clear();
  agents_.reset();
  cursors_.clear();
  skipped_groups_.Clear();
  skipped_memberships_.Clear();
  state_.sorter.Refresh(state_.root());
  if (hdrf_) hdrf_->RankAll();
}

GrantLoop::GrantCandidate GrantLoop::FindCandidate(const Role& subtree, bool may_hold) {
  GrantCandidate candidate;
  const DemandMask hold_mask = may_hold && holds_.MayHoldAny() ? DemandMask::Hold() : DemandMask();
  DemandMask mask = open_classes_ | hold_mask;
  VisitInOrder<AskGroup>(subtree, mask, [&](AskGroup& group) {
    if (!CountsInPass(state_, usage_, group, pass_)) {
      skipped_groups_.Add(group);
      return false;
    }
    candidate.is_placeable = group.demand.Intersects(open_classes_) && IsPlaceable(group);
    if (candidate.is_placeable || (group.demand.Intersects(hold_mask) && holds_.MayHold(group))) {
      candidate.group = &group;
      return true;
    }
    if (group.demand.Intersects(open_classes_)) CloseIfFull(*group.ask_class);
    BlockIfPossible(group);
    mask = open_classes_ | (holds_.MayHoldAny() ? hold_mask : DemandMask());
    // A search for a subtree's next ask must not skip a group that may hold later in this loop.
    const bool may_hold_later =
        !may_hold && group.demand.Intersects(DemandMask::Hold()) && holds_.MayHoldAny();
    if (group.demand.Intersects(mask) && !may_hold_later) skipped_groups_.Add(group);
    return false;
  });
  return candidate;
}

bool GrantLoop::IsPlaceable(AskGroup& group) {
  if (full_classes_.IsKnownFull(group.ask_class->index()) && !group.nomination &&
      !HasSurplusAsks(group))
    return false;
  if (!group.is_atomic) return placers_.gang.IsPlaceable(group) && MayBackfill(group);
  if (placeable_gangs_.contains(&group)) return true;
  if (placers_.gang.IsPlaceable(group))
    return MayBackfill(group) && placeable_gangs_.insert(&group).second;
  if (group.HasNomination(Nomination::Type::kHold)) {
    // If it fits all its agents, only quota blocks it, and quota changes without a notification.
    group.nomination->may_be_ready =
        std::ranges::all_of(group.nomination->assignments, [&](const Assignment& assignment) {
          return Fits(state_,
                      FitQuery::ForAsk(*assignment.ask, CapacityView::kFreeIgnoringNominations),
                      *assignment.agent);
        });
    stores_.pending.UpdateDemandMask(group);
  }
  return false;
}

bool GrantLoop::MayBackfill(AskGroup& group) {
  if (!backfiller_.IsConstrained(group, serves_guarantees())) return true;
  const PlacementUnit unit = placers_.gang.GetPlacementUnit(group.head());
  const bool may_backfill = !backfiller_.Plan(unit, serves_guarantees()).assignments.empty();
  if (!may_backfill) stores_.reservations.AddBlocked(group);
  return may_backfill;
}

void GrantLoop::BlockIfPossible(AskGroup& group) {
  const RoleMembership& membership = *group.membership;
  if (group.nomination || HasSurplusAsks(group)) return;
  if (!state_.agents.MayFitAnyAgent(*group.ask_class->request))
    return stores_.pending.Block(group, {});
  if (BlockedGroups::Has(group) || !QuotaChecker::HasQuotaBounds(membership) ||
      HasReservations(*membership.role))
    return;
  quota_.ForEachBound(membership, *state_.root().path, {}, [&](const QuotaBound& bound) {
    if (bound.type != QuotaBound::Type::kHeadroom &&
        group.requested[bound.name] > SaturatingSubtract(bound.limit, bound.used)) {
      stores_.pending.Block(group, {bound.role, bound.tenant});
    }
  });
}

void GrantLoop::CloseIfFull(const AskClass& ask_class) {
  const InternTable<AskClass>& classes = stores_.pending.ask_classes();
  const uint32_t bit = ask_class.index() % DemandMask::kAskClassBits;
  for (uint32_t& full_count = full_class_counts_[bit];; ++full_count) {
    const uint32_t index = bit + full_count * DemandMask::kAskClassBits;
    if (index >= classes.index_end()) break;
    if (!full_classes_.IsFull(index)) return;
  }
  open_classes_.Remove(DemandMask::ForAskClass(bit));
}

void GrantLoop::Grant(const GrantCandidate& candidate) {
  AskGroup& group = *candidate.group;
  RoleMembership& membership = *group.membership;
  if (candidate.is_placeable) {
    const Backfiller::BackfillPlan backfill =
        backfiller_.Plan(placers_.gang.GetPlacementUnit(group.head()), serves_guarantees());
    const PlacementPlan& plan = backfill.assignments;
    const bool had_reservation = stores_.reservations.get() != nullptr;
    CHECK(!plan.empty());
    has_raised_bounds_ |=
        group.nomination != nullptr || std::ranges::any_of(plan, [&](const Assignment& assignment) {
          return MayRaiseQuotaBounds(*membership.role, assignment.resources);
        });
    const uint64_t increase_count = state_.rules.counters().increase_count();
    backfiller_.Place(backfill, serves_guarantees());
    has_raised_bounds_ |= had_reservation && stores_.reservations.get() == nullptr;
    may_satisfy_skipped_ |=
        skipped_groups_.size() > 0 && state_.rules.counters().increase_count() != increase_count;
    placers_.single.Learn(plan.size());
  } else if (!holds_.Hold(group)) {
    skipped_groups_.Add(group);
    return;
  }
  UpdateOrder(*membership.role, membership.active_child_count == 0);
}

void GrantLoop::UpdateOrder(Role& role, bool has_demand_changed) {
  if (!placeable_gangs_.empty()) placeable_gangs_.clear();
  full_classes_.UpdateBounds();
  state_.sorter.Refresh(state_.root());
  if (hdrf_) hdrf_->UpdateAfterGrant(role, has_demand_changed);
}

bool GrantLoop::OfferBefore(const RoleMembership& membership) {
  RoleMembership* offered = nullptr;
  VisitInOrder<RoleMembership>(state_.root(), DemandMask::AnySelector(),
                               [&](RoleMembership& other) {
                                 if (&other == &membership || PrecedesInOrder(membership, other))
                                   return true;
                                 if (OfferOnAnyAgent(other)) offered = &other;
                                 return offered != nullptr;
                               });
  if (offered != nullptr) UpdateOrder(*offered->role, false);
  return offered != nullptr;
}

bool GrantLoop::OfferOnAnyAgent(RoleMembership& membership) {
  if (!agents_) agents_.emplace(offers_.IterateAgents());
  const bool needs_full_scan = state_.frameworks.full_scan_memberships().Has(membership);
  bool should_retry = false;
  const auto try_offer = [&](Agent* agent) {
    const OfferEvaluation evaluation =
        offers_.TryOffer(membership, *agent, pass_, skipped_memberships_);
    should_retry =
        evaluation.DependsOnQuota() && agent->free().Has(Kind::kReserved | Kind::kHasMetadata);
    has_raised_bounds_ |= evaluation.raises_quota_bounds;
    return evaluation.is_offer();
  };

  OfferScanCursor& cursor = cursors_[&membership];
  if (std::ranges::any_of(cursor.retry_agents, try_offer)) return true;
  for (size_t& position = cursor.position; membership.demand.Intersects(DemandMask::AnySelector());
       ++position) {
    position = std::max(position,
                        HasMinimumFilter(membership)
                            ? agents_->FindFirstReaching(skipped_memberships_.minimum_thresholds())
                            : agents_->FindFirstWithFree());
    if (position == agents_->size()) break;
    if (!needs_full_scan && !state_.dirty.dirty_agents().Has(agents_->GetSlot(position))) continue;
    if (try_offer(&agents_->GetAgent(position))) return true;
    if (should_retry) cursor.retry_agents.push_back(&agents_->GetAgent(position));
  }
  if (cursor.retry_agents.empty()) skipped_memberships_.Add(membership);
  return false;
}

}  // namespace allot
