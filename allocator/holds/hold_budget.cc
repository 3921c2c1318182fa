#include "allocator/holds/hold_budget.h"

#include "allocator/placement/fit.h"

namespace allot {
namespace {

constexpr Duration kBudgetWindow = std::chrono::hours(24);
constexpr Duration kBucketDuration = std::chrono::minutes(15);
// 5% of the window, less a margin for the time between two charges.
constexpr double kBudgetSeconds = 0.048 * 24 * 3600;
// A new hold needs this much, so that it is not ended at once.
constexpr double kMinRemainingSeconds = 0.05 * kBudgetSeconds;
// Shorter intervals are merged, since a charge takes time linear in the number of held agents.
constexpr Duration kMinChargeInterval = std::chrono::seconds(1);
// With more ask classes than this, some ask is assumed to fit each held agent.
constexpr size_t kMaxClassesToTest = 64;

}  // namespace

bool HoldBudget::AllowsHold(bool is_overdue) const {
  return spent_ <= (is_overdue ? kBudgetSeconds - kMinRemainingSeconds : kBudgetSeconds / 2);
}

Time HoldBudget::next_deadline() const {
  return AllowsHold(true) || stores_.pending.size() == 0
             ? kNever
             : buckets_.front().end_time + kBudgetWindow;
}

bool HoldBudget::HasOtherDemand(const Agent& agent, const AskGroup& holder) const {
  const InternTable<AskClass>& classes = stores_.pending.ask_classes();
  if (classes.size() > kMaxClassesToTest ||
      state_.root().demand.Intersects(DemandMask::AnySelector())) {
    return true;
  }
  for (uint32_t index = 0; index < classes.index_end(); ++index) {
    const AskClass* ask_class = classes.At(index);
    if (ask_class != nullptr &&
        ask_class->waiting_count > (ask_class == holder.ask_class.get() ? holder.asks.size() : 0) &&
        Fits(state_, {*ask_class, nullptr, CapacityView::kFreeIgnoringNominations}, agent)) {
      return true;
    }
  }
  return false;
}

double HoldBudget::ComputeClusterFraction(const ResourceVector& idle) const {
  double fraction = 0;
  idle.ForEach([&](NameIndex name, Amount amount) {
    if (state_.root().pending[name] == 0) return;
    fraction = std::max(fraction, state_.sorter.ComputeClusterFraction(name, amount));
  });
  return fraction;
}

double HoldBudget::ComputeCharge(Time time) const {
  double charge = 0;
  const auto add_charge = [&](const ResourceVector& idle, Time end_time) {
    const Duration duration = std::max(std::min(time, end_time) - last_charge_time_, Duration(0));
    charge += ComputeClusterFraction(idle) * DurationToSeconds(duration);
  };
  const auto add_nomination = [&](const AskGroup& group, Time end_time) {
    ResourceVector idle;
    BitSet counted;
    for (const Assignment& assignment : group.nomination->assignments) {
      const Agent& agent = *assignment.agent;
      if (counted.Has(agent.slot) || !HasOtherDemand(agent, group)) continue;
      counted.Set(agent.slot, true);
      idle.Add(SumScalars(GetFreeIgnoringNominations(agent), kExemptFromQuota));
    }
    add_charge(idle, end_time);
  };
  for (const AskGroup* hold : stores_.nominations.holds())
    add_nomination(*hold, GetExpiryTime(*hold));
  for (const AskGroup* preemptor : stores_.nominations.expired_preemptors())
    add_nomination(*preemptor, kNever);
  const BackfillReservation* reservation = stores_.reservations.get();
  const bool has_offer_demand = state_.root().demand.Intersects(DemandMask::AnySelector());
  if (reservation != nullptr && !reservation->is_promise() &&
      (has_offer_demand || !reservation->blocked_demand.IsZero())) {
    ResourceVector idle;
    for (const auto& [slot, asks] : reservation->witness) {
      if (const Agent* agent = state_.agents.At(slot)) {
        idle.Add(SumScalars(agent->free(), kExemptFromQuota));
      }
    }
    // Other asks backfill, so it keeps idle only what the rejected ones would use.
    for (NameIndex name = 0; name < idle.size() && !has_offer_demand; ++name) {
      idle.At(name) = std::min(idle[name], reservation->blocked_demand[name]);
    }
    add_charge(idle, kNever);
  }
  return charge;
}

void HoldBudget::ChargeUntil(Time time) {
  if (time - last_charge_time_ < kMinChargeInterval) return;
  const bool was_allowed = AllowsHold(true);
  for (; !buckets_.empty() && buckets_.front().end_time + kBudgetWindow <= time;
       buckets_.pop_front()) {
    spent_ = buckets_.size() == 1 ? 0 : spent_ - buckets_.front().charge;
  }
  const double charge = std::min(ComputeCharge(time), kBudgetSeconds - spent_);
  last_charge_time_ = time;
  if (charge > 0) {
    if (buckets_.empty() || buckets_.back().end_time < time)
      buckets_.push_back({time + kBucketDuration});
    buckets_.back().charge += charge;
    spent_ += charge;
  }
  EndHolds();
  if (!was_allowed && AllowsHold(true)) state_.dirty.Record(ClusterChange::kDemand);
}

void HoldBudget::EndHolds() {
  constexpr double kRoundingError = 1e-6;
  const bool is_spent = spent_ >= kBudgetSeconds - kRoundingError;
  const BackfillReservation* reservation = stores_.reservations.get();
  if (reservation != nullptr && !reservation->is_promise() &&
      (reservation->is_overdue ? is_spent : !AllowsHold(false))) {
    stores_.reservations.Set(std::nullopt);
    state_.dirty.Record(ClusterChange::kDemand);
  }
  for (const auto* groups :
       {&stores_.nominations.holds(), &stores_.nominations.expired_preemptors()}) {
    while (is_spent && !groups->empty()) stores_.nominations.Remove(groups->back());
  }
}

}  // namespace allot
