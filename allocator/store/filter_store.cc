#include "allocator/store/filter_store.h"

namespace allot {

void FilterStore::Add(RoleMembership& membership, Agent& agent, const Resources& resources,
                      Time deadline) {
  auto& list = agent.filters[&membership];  // the latest deadline first
  const int64_t old_size = std::ssize(list);
  if (old_size == 0) AddFilteredSlot(membership, agent);
  const auto is_redundant = [&](const Filter& filter) {
    return filter.deadline <= deadline && resources.Contains(filter.resources);
  };
  list.erase(std::remove_if(list.begin(), list.end(), is_redundant), list.end());
  list.insert(std::ranges::lower_bound(list, deadline, std::greater(), &Filter::deadline),
              Filter{resources, deadline});
  AddToCount(membership, std::ssize(list) - old_size);
  if (deadline < agent.filter_timer.due) timers_.Set(agent, deadline);
  state_.dirty.Record(ClusterChange::kDemand);
}

void FilterStore::AddFilteredSlot(RoleMembership& membership, const Agent& agent) {
  std::vector<uint32_t>& slots = membership.filtered_slots;
  slots.push_back(agent.slot);
  if (slots.size() <= size_t{2} * ++membership.filtered_agent_count) return;
  std::erase_if(slots,
                [&](uint32_t slot) { return FindFilteredAgent(membership, slot) == nullptr; });
  std::ranges::sort(slots);
  slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
}

Agent* FilterStore::FindFilteredAgent(const RoleMembership& membership, uint32_t slot) const {
  Agent* agent = state_.agents.At(slot);
  return agent != nullptr && agent->filters.contains(&membership) ? agent : nullptr;
}

void FilterStore::Clear(RoleMembership& membership) {
  membership.filtered_agent_count = 0;
  for (const uint32_t slot : std::exchange(membership.filtered_slots, {})) {
    Agent* agent = FindFilteredAgent(membership, slot);
    if (agent == nullptr) continue;
    const auto entry = agent->filters.find(&membership);
    AddToCount(membership, -std::ssize(entry->second));
    agent->filters.erase(entry);
    if (agent->filters.empty()) timers_.Set(*agent, kNever);
    state_.dirty.Record(AgentChange::kFilterRemoved, *agent);
  }
}

void FilterStore::Expire() {
  while (Agent* agent = timers_.PopDue(state_.now)) RemoveExpired(*agent, state_.now);
}

void FilterStore::RemoveExpired(Agent& agent, Time now) {
  Time next_deadline = kNever;
  for (auto entry = agent.filters.begin(); entry != agent.filters.end();) {
    auto& [membership, list] = *entry;
    for (; !list.empty() && list.back().deadline <= now; list.pop_back()) {
      AddToCount(*membership, -1);
    }
    if (list.empty()) {
      --membership->filtered_agent_count;
      agent.filters.erase(entry++);
    } else {
      next_deadline = std::min(next_deadline, list.back().deadline);
      ++entry;
    }
  }
  timers_.Set(agent, next_deadline);
  state_.dirty.Record(AgentChange::kFilterRemoved, agent);
}

void FilterStore::AddToCount(const RoleMembership& membership, int64_t change) {
  size_ += change;
  membership.role->filter_count += change;
  state_.report_delta.roles.changed.Add(membership.role);
}

}  // namespace allot
