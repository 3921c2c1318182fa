#include "allocator/store/reservation_store.h"

#include <cmath>

#include "allocator/resources/ask_resources.h"

namespace allot {
namespace {

Amount GetCountedAmount(const Allocation& grant, const QuotaBound& bound) {
  return CountsAgainstBound(grant, bound)
             ? SumScalars(grant.resources, kExemptFromQuota)[bound.name]
             : 0;
}

}  // namespace

void ReservationStore::UpdateWitness(const AsksByAgent& changes) {
  for (const auto& [slot, asks] : changes) {
    if (asks.empty()) {
      reservation_->witness.erase(slot);
    } else {
      reservation_->witness[slot] = asks;
    }
    reservation_->spare_slots.insert(slot);
  }
}

void ReservationStore::AddBlocked(const AskGroup& group) {
  // An ask with no estimate can never backfill, so it counts as if it could use all idle capacity.
  const double count = group.estimate.runtime == 0 ? HUGE_VAL
                       : group.is_atomic           ? 1.0
                                                   : static_cast<double>(group.asks.size());
  ResourceVector& demand = reservation_->blocked_demand;
  group.requested.ForEach([&](NameIndex name, Amount amount) {
    const double sum = static_cast<double>(demand[name]) + count * static_cast<double>(amount);
    demand.At(name) = static_cast<Amount>(std::min(sum, static_cast<double>(limits::kMaxSum)));
  });
}

bool ReservationStore::HasSpareCapacity(const Agent& agent, const ResourceVector& amounts) const {
  const auto asks = reservation_->witness.find(agent.slot);
  if (asks == reservation_->witness.end()) return true;
  ResourceVector reserved;
  for (const Task* ask : asks->second) reserved.Add(ask->request().vector);
  const RolePath* role = reservation_->group->membership->role->path.get();
  bool has_capacity = true;
  reserved.ForEach([&](NameIndex name, Amount amount) {
    if (amounts[name] == 0) return;
    Amount available = GetAvailableAmount(agent.free(), name, role);
    for (const Task* task : agent.tasks) {
      if (timeline_.GetEndTime(*task, reservation_->basis) <= reservation_->start_time) {
        available += GetAvailableAmount(task->resources, name, role);
      }
    }
    has_capacity &= available >= amount + amounts[name];
  });
  return has_capacity;
}

bool ReservationStore::HasSpareQuota(std::span<const Allocation> grants, bool uses_headroom) const {
  return std::ranges::all_of(reservation_->quota_slack, [&](const QuotaBound& bound) {
    if (bound.type == QuotaBound::Type::kHeadroom && !uses_headroom) return true;
    Amount total = 0;
    for (const Allocation& grant : grants) total += GetCountedAmount(grant, bound);
    return total <= bound.allowed;
  });
}

void ReservationStore::ConsumeQuota(const Allocation& grant) {
  for (QuotaBound& bound : reservation_->quota_slack) {
    bound.allowed = SaturatingSubtract(bound.allowed, GetCountedAmount(grant, bound));
  }
}

void ReservationStore::Expire() {
  if (next_deadline() > state_.now) return;
  reservation_->review_time = kNever;
  MarkStale();
  state_.dirty.Record(ClusterChange::kDemand);
}

}  // namespace allot
