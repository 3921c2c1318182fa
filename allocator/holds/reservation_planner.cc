#include "allocator/holds/reservation_planner.h"

namespace allot {

bool ReservationPlanner::HasAggregateCapacity(const AskGroup& group) const {
  ResourceVector free;
  for (const Role* role = group.membership->role; role != nullptr; role = role->parent()) {
    free.Add(role->current_usage.free_capacity);
  }
  bool is_sufficient = true;
  group.requested.ForEach(
      [&](NameIndex name, Amount amount) { is_sufficient &= free[name] >= amount; });
  return is_sufficient;
}

std::vector<Assignment> ReservationPlanner::ToFallback(const AsksByAgent& witness) const {
  std::vector<Assignment> fallback;
  for (const auto& [slot, asks] : witness) {
    Agent* agent = state_.agents.At(slot);
    if (agent == nullptr) return {};
    for (Task* ask : asks) fallback.push_back({{ask->membership, agent}, ask});
  }
  return fallback;
}

// An exponential search for the shortest prefix of the timeline whose removal makes the group fit.
std::optional<BackfillReservation> ReservationPlanner::Plan(AskGroup& group, TimeBasis basis,
                                                            const AsksByAgent& hint) {
  const PlacementUnit unit = placers_.gang.GetPlacementUnit(group.head());
  const std::vector<Assignment> fallback = ToFallback(hint);
  Transaction transaction(accounting_.usage);
  transaction.ExcludeNomination(group);
  const Transaction::Savepoint base = transaction.GetSavepoint();
  std::vector<Task*> ending;
  const auto get_start_time = [&](size_t count) {
    return std::max(state_.now, timeline_.GetEndTime(*ending[count - 1], basis));
  };
  PlacementPlan witness;
  size_t failed_count = 0;   // the longest prefix that is known to be too short
  size_t fitting_count = 0;  // the shortest that is known to suffice, or 0
  const auto probe = [&](size_t count) {
    const auto is_available = [start_time = get_start_time(count)](const Task& ask,
                                                                   const Agent& agent) {
      return !OverlapsMaintenance(agent, start_time, ask.time_limit);
    };
    const Placer::ScopedRestriction restriction(placers_.single, is_available);
    PlacementPlan plan = placers_.gang.AssignAll(unit, fallback, MayBorrow(group));
    (plan.empty() ? failed_count : fitting_count) = count;
    if (!plan.empty()) witness = std::move(plan);
  };

  size_t stride = 1;
  timeline_.VisitInOrder(basis, [&](Task& task) {
    transaction.Exclude(*ending.emplace_back(&task));
    if (!HasAggregateCapacity(group)) {
      failed_count = ending.size();
    } else if (ending.size() >= failed_count + stride) {
      probe(ending.size());
      stride *= 2;
    }
    return fitting_count > 0;
  });
  if (fitting_count == 0 && failed_count < ending.size()) probe(ending.size());
  if (fitting_count == 0) return std::nullopt;
  while (failed_count + 1 < fitting_count) {
    const size_t count = (failed_count + fitting_count) / 2;
    transaction.RollbackTo(base + count);
    for (size_t i = transaction.GetSavepoint() - base; i < count; ++i)
      transaction.Exclude(*ending[i]);
    probe(count);
  }

  BackfillReservation reservation{.group = &group,
                                  .basis = basis,
                                  .start_time = get_start_time(fitting_count),
                                  .is_homogeneous = true,
                                  .capacity_epoch = state_.dirty.capacity_epoch()};
  reservation.review_time =
      basis == TimeBasis::kEstimate
          ? reservation.start_time
          : ending[fitting_count - 1]->GetDeadline() + TaskTimeline::kMaxOverrun;
  for (const Assignment& assignment : witness) {
    reservation.witness[assignment.agent->slot].push_back(assignment.ask);
    reservation.spare_slots.insert(assignment.agent->slot);
    reservation.is_homogeneous &= assignment.ask->ask_class == group.ask_class;
  }
  timeline_.VisitInOrder(basis, [&](const Task& task) {
    if (timeline_.GetEndTime(task, basis) > reservation.start_time) return true;
    reservation.spare_slots.insert(task.agent->slot);
    return false;
  });
  reservation.has_domain_rules =
      std::ranges::any_of(unit, [&](const Task* ask) { return HasDomainRules(state_, *ask); });
  return reservation;
}

void ReservationPlanner::ExcludeEndingTasks(const BackfillReservation& reservation,
                                            Transaction& transaction) const {
  timeline_.VisitInOrder(reservation.basis, [&](Task& task) {
    if (timeline_.GetEndTime(task, reservation.basis) > reservation.start_time) return true;
    transaction.Exclude(task);
    return false;
  });
}

void ReservationPlanner::UpdateQuotaSlack(BackfillReservation& reservation) {
  const AskGroup& group = *reservation.group;
  reservation.quota_slack.clear();
  if (!QuotaChecker::HasQuotaBounds(*group.membership)) return;
  Transaction transaction(accounting_.usage);
  ExcludeEndingTasks(reservation, transaction);
  accounting_.quota.ForEachBound(*group.membership, *state_.root().path,
                                 {.is_borrowing = MayBorrow(group)}, [&](QuotaBound bound) {
                                   if (group.requested[bound.name] == 0) return;
                                   bound.allowed = SaturatingSubtract(bound.allowed,
                                                                      group.requested[bound.name]);
                                   reservation.quota_slack.push_back(bound);
                                 });
}

// Projects only the agents that it looks at, so that its cost does not grow with the cluster.
class ReservationPlanner::WitnessRepair {
 public:
  WitnessRepair(ReservationPlanner& planner, BackfillReservation& reservation)
      : planner_(planner), reservation_(reservation), transaction_(planner.accounting_.usage) {}

  std::optional<AsksByAgent> Run(const PlacementPlan& plan) {
    const AgentTable& agents = planner_.state_.agents;
    if (reservation_.has_domain_rules) planner_.ExcludeEndingTasks(reservation_, transaction_);
    for (const Assignment& assignment : plan) transaction_.Assume(assignment);
    for (const Assignment& assignment : plan) Project(*assignment.agent);
    if (reservation_.has_domain_rules) {
      for (const auto& [slot, asks] : reservation_.witness) {
        if (agents.At(slot) == nullptr) return std::nullopt;
        Project(*agents.At(slot));
      }
    }
    while (!displaced_.empty()) {
      Task& ask = *displaced_.back();
      displaced_.pop_back();
      if (!Relocate(ask)) return std::nullopt;
    }
    return std::move(projected_);
  }

 private:
  // Removes the agent's ending tasks, and assumes its part of the witness. Returns false if the
  // agent was projected already.
  bool Project(Agent& agent) {
    if (!projected_.try_emplace(agent.slot).second) return false;
    for (Task* task : agent.tasks) {
      if (planner_.timeline_.GetEndTime(*task, reservation_.basis) <= reservation_.start_time) {
        transaction_.Exclude(*task);
      }
    }
    if (const auto asks = reservation_.witness.find(agent.slot);
        asks != reservation_.witness.end()) {
      for (Task* ask : asks->second) {
        if (!TryAssume(*ask, agent)) displaced_.push_back(ask);
      }
    }
    return true;
  }

  bool IsAvailable(const Task& ask, const Agent& agent) const {
    return !OverlapsMaintenance(agent, reservation_.start_time, ask.time_limit);
  }

  // `agent` must be projected.
  bool TryAssume(Task& ask, Agent& agent) {
    if (!IsAvailable(ask, agent)) return false;
    const std::optional<Assignment> assignment =
        planner_.placers_.single.AssignToAgent(ask, agent, {.is_unbounded = true});
    if (!assignment) return false;
    transaction_.Assume(*assignment);
    projected_[agent.slot].push_back(&ask);
    return true;
  }

  bool Relocate(Task& ask) {
    auto& slots = reservation_.spare_slots;
    for (auto slot = slots.begin(); slot != slots.end();) {
      Agent* agent = planner_.state_.agents.At(*slot);
      const bool is_unchanged = agent == nullptr || Project(*agent);
      if (agent != nullptr && TryAssume(ask, *agent)) return true;
      const bool is_exhausted =
          is_unchanged && reservation_.is_homogeneous && !reservation_.has_domain_rules;
      slot = is_exhausted ? slots.erase(slot) : std::next(slot);
    }
    Agent* agent = planner_.placers_.single.FindBestAgent(ask, [&](const Agent& candidate) {
      return !reservation_.witness.contains(candidate.slot) && IsAvailable(ask, candidate);
    });
    if (agent == nullptr) return false;
    Project(*agent);
    return TryAssume(ask, *agent);
  }

  ReservationPlanner& planner_;
  BackfillReservation& reservation_;
  Transaction transaction_;
  AsksByAgent projected_;
  std::vector<Task*> displaced_;
};

std::optional<AsksByAgent> ReservationPlanner::FitBeside(BackfillReservation& reservation,
                                                         const PlacementPlan& plan) {
  const auto is_on_witness = [&](const Assignment& assignment) {
    return reservation.witness.contains(assignment.agent->slot);
  };
  // The ask of `plan` may have an anti-affinity that applies to the reserved group.
  reservation.has_domain_rules |= HasDomainRules(state_, reservation.group->head());
  if (!reservation.has_domain_rules && std::ranges::none_of(plan, is_on_witness)) {
    return AsksByAgent();
  }
  return WitnessRepair(*this, reservation).Run(plan);
}

}  // namespace allot
