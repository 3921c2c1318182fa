#include "allocator/placement/fit.h"

#include "allocator/accounting/transaction.h"
#include "allocator/placement/domain_rules.h"

namespace allot {
namespace {

bool HasCapacity(const FitQuery& query, const Resources& pool) {
  return std::ranges::all_of(query.ask_class.request->amounts, [&](const NamedAmount& requested) {
    return GetAvailableAmount(pool, requested.index(), query.role) >= requested.amount;
  });
}

bool HasDevices(const FitQuery& query, const Agent& agent) {
  const ResourceVector& request = query.ask_class.request->vector;
  if (query.view == CapacityView::kFree) return agent.devices().Fits(request);
  if (query.view == CapacityView::kFreeIgnoringNominations) {
    return GetDevicesIgnoringNominations(agent).Fits(request);
  }
  return agent.devices().FitsIfIdle(request);
}

Fit CheckCapacity(const FitQuery& query, const Agent& agent, const Resources& pool) {
  if (!HasCapacity(query, pool)) return Fit::kCapacity;
  if (!agent.devices().empty() && !HasDevices(query, agent)) return Fit::kDevices;
  const PortRequest& ports = query.ask_class.ports;
  return ports.empty() || SelectPorts(pool, ports, query.role) ? Fit::kFits : Fit::kPorts;
}

Fit CheckLocalRules(const ClusterState& state, const FitQuery& query, const Agent& agent) {
  if (!agent.is_usable() && query.view != CapacityView::kTotalIfUsable) return Fit::kUnusable;
  const AskClass& ask_class = query.ask_class;
  const Fit fit = ask_class.filter ? ToFit(ask_class.filter->FindMismatch(agent.properties()))
                                   : CheckStatic(state, *ask_class.selector, agent);
  if (fit != Fit::kFits) return fit;
  if (OverlapsMaintenance(agent, state.now, ask_class.time_limit)) return Fit::kMaintenance;
  if (query.view == CapacityView::kFree) {
    return agent.is_held() ? Fit::kHeld : CheckCapacity(query, agent, agent.free());
  }
  return CheckCapacity(query, agent,
                       query.view == CapacityView::kFreeIgnoringNominations
                           ? GetFreeIgnoringNominations(agent)
                           : agent.total());
}

}  // namespace

Fit CheckFit(const ClusterState& state, const FitQuery& query, const Agent& agent) {
  const Fit fit = CheckLocalRules(state, query, agent);
  if (fit != Fit::kFits || query.ask == nullptr || !HasDomainRules(state, *query.ask)) return fit;
  return CheckDomainRules(state, *query.ask, agent, query.view);
}

bool CanStartAsNominated(const ClusterState& state, UsageTracker& usage, const AskGroup& group) {
  const std::vector<Assignment>& assignments = group.nomination->assignments;
  if (std::ranges::none_of(assignments, [&](const Assignment& item) {
        return item.devices || HasDomainRules(state, *item.ask);
      })) {
    return true;
  }
  Transaction transaction(usage);
  transaction.ExcludeNomination(group);
  return std::ranges::all_of(assignments, [&](const Assignment& assignment) {
    const Agent& agent = *assignment.agent;
    if ((assignment.devices &&
         !GetDevicesIgnoringNominations(agent).HasFree(*assignment.devices)) ||
        CheckDomainRules(state, *assignment.ask, agent, CapacityView::kFree) != Fit::kFits) {
      return false;
    }
    transaction.Assume(assignment);
    return true;
  });
}

int32_t ComputeCopyCount(const FitQuery& query, const Agent& agent) {
  const ResourceRequest& request = *query.ask_class.request;
  Amount count = limits::kMaxAskCount;
  for (const NamedAmount& item : request.amounts) {
    count =
        std::min(count, GetAvailableAmount(agent.free(), item.index(), query.role) / item.amount);
  }
  agent.devices().ForEachPool([&](DeviceType, NameIndex name, const DevicePool& pool) {
    if (request.vector[name] > 0) count = std::min(count, pool.CountCopies(request.vector[name]));
  });
  const PortRequest& ports = query.ask_class.ports;
  if (!ports.empty()) count = std::min(count, CountPortCopies(agent.free(), ports, query.role));
  return static_cast<int32_t>(count);
}

bool ExcludesOwnCopies(const Task& ask, const Agent& agent) {
  return ask.rules && std::ranges::any_of(ask.rules->required_domains, [&](const DomainRule& rule) {
           return rule.type == DomainRule::Type::kAntiAffinity && rule.selects_self &&
                  rule.counter->map().Find(agent.slot) != nullptr;
         });
}

ResourceVector ComputeShortfall(const Task& ask, const Resources& pool) {
  const RolePath* role = ask.membership->role->path.get();
  ResourceVector shortfall;
  for (const NamedAmount& requested : ask.request().amounts) {
    shortfall.At(requested.index()) =
        SaturatingSubtract(requested.amount, GetAvailableAmount(pool, requested.index(), role));
  }
  return shortfall;
}

double ComputeShortfallShare(const ClusterState& state, const Task& ask, const Resources& pool) {
  double share = 0;
  ComputeShortfall(ask, pool).ForEach([&](NameIndex name, Amount amount) {
    share = std::max(share, state.sorter.ComputeClusterFraction(name, amount));
  });
  return share;
}

}  // namespace allot
