#include "allocator/placement/placer.h"

#include "allocator/placement/agent_search.h"

namespace allot {

void Placer::Learn(size_t placement_count) {
  devices_.UpdateModels(placement_count);
  if (placement_count == 0) index_.UpdateLayout();
}

std::optional<Assignment> Placer::AssignToAgent(Task& ask, Agent& agent, QuotaMode mode) const {
  if (!Fits(state_, FitQuery::ForAsk(ask), agent) || !IsAllowed(ask, agent)) return std::nullopt;
  return SelectResourcesOn(ask, agent, mode);
}

std::optional<Assignment> Placer::SelectResourcesOn(Task& ask, Agent& agent, QuotaMode mode) const {
  RoleMembership& membership = *ask.membership;
  ResourceRequest& request = ask.request();
  Resources selected;
  if (!request.unreserved.empty() && !HasReservations(*membership.role)) {
    if (quota_.FitsQuota(membership, request.vector, mode)) selected = request.unreserved;
  } else {
    selected = enforcer_.SelectWithinQuota(membership, agent, agent.free(), request.vector, mode);
    if (request.unreserved.empty() && !selected.Has(Kind::kReserved)) request.unreserved = selected;
  }
  if (selected.empty()) return std::nullopt;
  if (const PortRequest& ports = ask.ask_class->ports; !ports.empty()) {
    selected += SelectPorts(agent.free(), ports, membership.role->path.get()).value_or(Resources());
  }
  Assignment assignment{{&membership, &agent, std::move(selected)}, &ask, mode.is_borrowing};
  if (!agent.devices().empty()) assignment.devices = devices_.ChooseDevices(agent, request.vector);
  return assignment;
}

std::optional<Assignment> Placer::FindBestAssignment(Task& ask, QuotaMode mode,
                                                     AgentIndex::Predicate accept) {
  const RoleMembership& membership = *ask.membership;
  if (!quota_.FitsQuota(membership, ask.request().vector, mode)) return std::nullopt;
  Agent* best = FindBestAgent(ask, accept);
  if (best == nullptr) return std::nullopt;
  std::optional<Assignment> assignment = SelectResourcesOn(ask, *best, mode);
  if (assignment || !HasReservations(*membership.role)) return assignment;
  // Quota bounds differ by reservation role, so another agent's reservations may be within them.
  best = FindBestAgent(ask, [&](Agent& agent) {
    return accept(agent) && SelectResourcesOn(ask, agent, mode).has_value();
  });
  return best != nullptr ? SelectResourcesOn(ask, *best, mode) : std::nullopt;
}

SearchCursor& Placer::GetCursor(Task& ask) {
  if (!HasReservations(*ask.membership->role)) return ask.ask_class->unreserved_cursor;
  return ask.ask_class == ask.group->ask_class ? ask.group->cursor : scratch_cursor_ = {};
}

Agent* Placer::FindBestAgent(Task& ask, AgentIndex::Predicate accept) {
  // An ask with no time limit goes to an agent with maintenance ahead only if no other fits.
  bool avoids_maintenance = state_.agents.maintenance_count() > 0 && ask.time_limit == kNoTimeLimit;
  const auto is_accepted = [&](Agent& agent) {
    return !(avoids_maintenance && agent.has_maintenance() &&
             agent.maintenance_end() > state_.now) &&
           IsAllowed(ask, agent) && accept(agent);
  };
  const auto search = [&] {
    return AgentSearch(state_, index_, devices_, ask, GetCursor(ask), is_accepted).FindBest();
  };
  Agent* best = search();
  return best == nullptr && std::exchange(avoids_maintenance, false) ? search() : best;
}

bool Placer::FitsAnyAgent(Task& ask, AgentIndex::Predicate accept) {
  const auto is_accepted = [&](Agent& agent) { return IsAllowed(ask, agent) && accept(agent); };
  return AgentSearch(state_, index_, devices_, ask, GetCursor(ask), is_accepted).FindAny() !=
         nullptr;
}

bool Placer::FitsInAnyRole(AskClass& ask_class) {
  const FitQuery query{ask_class};
  SearchCursor& cursor = ask_class.any_role_cursor;
  const auto fits = [&](const Agent& agent) { return Fits(state_, query, agent); };
  const Agent* last_match = cursor.has_match ? state_.agents.At(cursor.agent_slot) : nullptr;
  return (last_match != nullptr && fits(*last_match)) ||
         index_.FindFirst(query, {}, cursor, fits) != nullptr;
}

}  // namespace allot
