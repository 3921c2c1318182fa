#include "allocator/events/agent_events.h"

#include "allocator/constraints/taints.h"
#include "allocator/events/operation_executor.h"
#include "allocator/placement/fit.h"
#include "allocator/resources/identifiers.h"

namespace allot {
namespace {

absl::Status CheckAttributes(const Attributes& attributes) {
  for (const auto& [name, value] : attributes) {
    ALLOT_RETURN_IF_ERROR(CheckId("attribute name", name));
    ALLOT_RETURN_IF_ERROR(CheckLength("attribute value", value));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AgentEvents::CheckTotal(const Resources& old_total, const Resources& new_total) const {
  ALLOT_RETURN_IF_ERROR(CheckResources(state_.catalog, new_total));
  ResourceVector growth = SumScalars(new_total);
  growth.Add(SumScalars(old_total), -1);
  ALLOT_RETURN_IF_ERROR(CheckSum("all agents", state_.sorter.total(), growth, state_.catalog));
  // Tasks can overcommit agents. If their sum has reached the limit, no capacity may be added.
  for (NameIndex name = 0; name < growth.size(); ++name) growth.At(name) = growth[name] > 0 ? 1 : 0;
  return CheckSum("all allocations", state_.root().allocated, growth, state_.catalog);
}

void AgentEvents::UpdateUsable(Agent& agent) {
  const bool is_usable =
      agent.is_active && (!whitelist_ || whitelist_->contains(agent.properties().hostname));
  if (!is_usable) stores_.nominations.RemoveAllOn(agent);
  usage_.SetUsable(agent, is_usable);
}

void AgentEvents::RemoveUnusableNominations(Agent& agent) {
  const auto fits = [&](const Assignment* nominated) {
    const Task& ask = *nominated->ask;
    return Fits(state_, {*ask.ask_class, ask.membership->role->path.get(), CapacityView::kTotal},
                agent);
  };
  if (!std::ranges::all_of(agent.nominated_allocations, fits))
    stores_.nominations.RemoveAllOn(agent);
}

absl::Status AgentEvents::Add(AgentSpec spec) {
  ALLOT_RETURN_IF_ERROR(CheckId("agent id", spec.id));
  if (state_.agents.Find(spec.id) != nullptr) {
    return AlreadyExistsError("there is an agent ", Quoted(spec.id), " already");
  }
  ALLOT_RETURN_IF_ERROR(CheckLength("hostname", spec.hostname));
  ALLOT_RETURN_IF_ERROR(CheckLength("region", spec.region));
  ALLOT_RETURN_IF_ERROR(CheckLength("zone", spec.zone));
  ALLOT_RETURN_IF_ERROR(CheckAttributes(spec.attributes));
  ALLOT_RETURN_IF_ERROR(CheckTaints(spec.taints));
  ALLOT_RETURN_IF_ERROR(CheckTotal({}, spec.resources));

  Agent& agent = state_.agents.Add(spec);
  UpdateUsable(agent);
  usage_.SetTotal(agent, std::move(spec.resources));
  return absl::OkStatus();
}

absl::Status AgentEvents::Update(absl::string_view id, AgentUpdate update) {
  ALLOT_ASSIGN_OR_RETURN(agent, state_.FindAgent(id));
  if (update.attributes) ALLOT_RETURN_IF_ERROR(CheckAttributes(*update.attributes));
  if (update.taints) ALLOT_RETURN_IF_ERROR(CheckTaints(*update.taints));
  if (update.resources) ALLOT_RETURN_IF_ERROR(CheckTotal(agent->total(), *update.resources));

  if (update.resources) {
    stores_.offers.RescindAllOn(*agent);
    if (*update.resources != agent->total()) stores_.nominations.RemoveAllOn(*agent);
    usage_.SetTotal(*agent, *std::move(update.resources));
  }
  const AgentClass& old = *agent->properties().agent_class;
  if ((update.attributes && *update.attributes != old.attributes) ||
      (update.taints && *update.taints != old.taints)) {
    if (!agent->is_held()) stores_.nominations.RemoveAllOn(*agent);
    usage_.SetProperties(*agent, std::move(update.attributes).value_or(old.attributes),
                         std::move(update.taints).value_or(old.taints));
    RemoveUnusableNominations(*agent);
    stores_.filters.Clear(*agent);
    stores_.maintenance.ClearFilters(*agent);
  }
  return absl::OkStatus();
}

absl::Status AgentEvents::Grow(absl::string_view id, const Resources& added) {
  ALLOT_ASSIGN_OR_RETURN(agent, state_.FindAgent(id));
  ALLOT_RETURN_IF_ERROR(CheckResources(state_.catalog, added));
  ALLOT_RETURN_IF_ERROR(CheckAddable(agent->total(), added));
  Resources total = agent->total() + added;
  ALLOT_RETURN_IF_ERROR(CheckTotal(agent->total(), total));
  stores_.nominations.RemoveAllOn(*agent);
  usage_.SetTotal(*agent, std::move(total));
  return absl::OkStatus();
}

absl::Status AgentEvents::SetActive(absl::string_view id, bool is_active) {
  ALLOT_ASSIGN_OR_RETURN(agent, state_.FindAgent(id));
  if (!is_active) stores_.offers.RescindAllOn(*agent);
  agent->is_active = is_active;
  UpdateUsable(*agent);
  return absl::OkStatus();
}

absl::Status AgentEvents::Remove(absl::string_view id) {
  ALLOT_ASSIGN_OR_RETURN(agent, state_.FindAgent(id));
  stores_.nominations.RemoveAllOn(*agent);
  stores_.offers.RescindAllOn(*agent);
  while (!agent->tasks.empty()) stores_.tasks.End(agent->tasks.back());
  stores_.filters.Clear(*agent);
  stores_.maintenance.SetSchedule(*agent, std::nullopt);
  usage_.SetTotal(*agent, {});
  state_.agents.Remove(*agent);
  return absl::OkStatus();
}

absl::Status AgentEvents::SetWhitelist(const std::optional<std::vector<std::string>>& hostnames) {
  if (hostnames) {
    for (const std::string& hostname : *hostnames) {
      ALLOT_RETURN_IF_ERROR(CheckLength("hostname", hostname));
    }
    whitelist_.emplace(hostnames->begin(), hostnames->end());
  } else {
    whitelist_.reset();
  }
  state_.agents.ForEach([&](Agent& agent) { UpdateUsable(agent); });
  return absl::OkStatus();
}

absl::Status AgentEvents::SetMaintenance(absl::string_view id,
                                         std::optional<Unavailability> unavailability) {
  ALLOT_ASSIGN_OR_RETURN(agent, state_.FindAgent(id));
  if (unavailability) {
    ALLOT_RETURN_IF_ERROR(CheckDuration("the start", unavailability->start));
    ALLOT_RETURN_IF_ERROR(
        CheckDuration("the duration", unavailability->duration.value_or(Duration(0))));
  }
  stores_.maintenance.SetSchedule(*agent, unavailability);
  RemoveUnusableNominations(*agent);
  return absl::OkStatus();
}

absl::Status AgentEvents::Operate(absl::string_view id, std::span<const Step> steps) {
  ALLOT_ASSIGN_OR_RETURN(agent, state_.FindAgent(id));
  std::optional<OperationExecutor> executor;
  ALLOT_RETURN_IF_ERROR(RetryWithoutOffers(usage_, stores_.offers, *agent, [&] {
    executor.emplace(state_.catalog, usage_, stores_, *agent, nullptr,
                     GetFreeIgnoringNominations(*agent));
    return executor->Check(steps);
  }));
  executor->Apply(steps);
  return absl::OkStatus();
}

}  // namespace allot
