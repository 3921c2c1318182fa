#include "allocator/store/maintenance_store.h"

#include <tuple>

namespace allot {
namespace {

constexpr auto kByAgentAndFramework = [](const auto& item) {
  return std::tie(item.agent, item.framework);
};

}  // namespace

void MaintenanceStore::SetSchedule(Agent& agent,
                                   const std::optional<Unavailability>& unavailability) {
  if (agent.has_maintenance()) {
    Window& old = windows_.at(&agent);
    for (const auto& [framework, state] : old.inverse_offers)
      windows_by_framework_.at(framework).erase(&old);
    timers_.Set(old, kNever);
    end_timers_.Set(old, kNever);
    dirty_windows_.Remove(old);
    windows_.erase(&agent);
  }
  state_.agents.SetMaintenance(agent, unavailability);
  if (!unavailability) return;
  windows_[&agent] = {.agent = &agent, .unavailability = *unavailability};
  if (agent.maintenance_end() > state_.now)
    end_timers_.Set(windows_[&agent], agent.maintenance_end());
  MarkDirty(agent);
}

std::optional<Unavailability> MaintenanceStore::GetSchedule(const Agent& agent) const {
  if (!agent.has_maintenance()) return std::nullopt;
  return windows_.at(&agent).unavailability;
}

void MaintenanceStore::MakeInverseOffers(std::vector<InverseOffer>& offers) {
  if (std::exchange(is_all_dirty_, false)) {
    for (auto& [agent, window] : windows_) dirty_windows_.Add(&window);
  }
  const auto first = std::ssize(offers);
  while (!dirty_windows_.empty()) {
    Window& window = dirty_windows_.Pop();
    const auto notify = [&](const Allocation* allocation) {
      const Framework& framework = *allocation->membership->framework;
      if (!framework.is_active()) return;
      InverseOfferState& state = window.inverse_offers[&framework];
      if (state.is_unanswered || state.filtered_until) return;
      state.is_unanswered = true;
      windows_by_framework_[&framework].insert(&window);
      offers.push_back({framework.id, window.agent->id, window.unavailability});
    };
    std::ranges::for_each(window.agent->offers, notify);
    std::ranges::for_each(window.agent->tasks, notify);
  }
  std::ranges::sort(offers.begin() + first, offers.end(), {}, kByAgentAndFramework);
}

bool MaintenanceStore::Answer(const Framework& framework, const Agent& agent, bool accept,
                              std::optional<Time> filter_until) {
  if (!agent.has_maintenance()) return false;
  Window& window = windows_.at(&agent);
  const auto found = window.inverse_offers.find(&framework);
  if (found == window.inverse_offers.end() || !found->second.is_unanswered) return false;
  using enum InverseOfferStatus::Answer;
  found->second = {.filtered_until = filter_until, .answer = accept ? kAccepted : kDeclined};
  timers_.Set(window, std::min(window.timer.due, filter_until.value_or(kNever)));
  if (!filter_until) dirty_windows_.Add(&window);
  state_.dirty.Record(ClusterChange::kInverseOfferAnswered);
  return true;
}

std::vector<InverseOfferStatus> MaintenanceStore::ListStatuses() const {
  std::vector<InverseOfferStatus> statuses;
  for (const auto& [agent, window] : windows_) {
    for (const auto& [framework, state] : window.inverse_offers) {
      statuses.push_back({framework->id, agent->id, state.answer});
    }
  }
  std::ranges::sort(statuses, {}, kByAgentAndFramework);
  return statuses;
}

template <class Update>
void MaintenanceStore::UpdateInverseOffers(const Framework& framework, Update update) {
  const auto found = windows_by_framework_.find(&framework);
  if (found == windows_by_framework_.end()) return;
  for (Window* window : found->second) update(*window, window->inverse_offers.at(&framework));
}

void MaintenanceStore::ClearFilters(const Agent& agent) {
  if (agent.has_maintenance()) RemoveExpiredFilters(windows_.at(&agent), kNever);
}

void MaintenanceStore::ClearFilters(const Framework& framework) {
  UpdateInverseOffers(framework, [&](Window& window, InverseOfferState& state) {
    if (std::exchange(state.filtered_until, std::nullopt)) dirty_windows_.Add(&window);
  });
}

void MaintenanceStore::WithdrawInverseOffers(const Framework& framework) {
  UpdateInverseOffers(framework,
                      [](Window&, InverseOfferState& state) { state = {.answer = state.answer}; });
}

void MaintenanceStore::RemoveFramework(const Framework& framework) {
  UpdateInverseOffers(framework, [&](Window& window, InverseOfferState&) {
    window.inverse_offers.erase(&framework);
  });
  windows_by_framework_.erase(&framework);
}

void MaintenanceStore::Expire() {
  while (const Window* window = end_timers_.PopDue(state_.now)) {
    state_.dirty.Record(AgentChange::kCapacity, *window->agent);
  }
  while (Window* window = timers_.PopDue(state_.now)) RemoveExpiredFilters(*window, state_.now);
}

void MaintenanceStore::RemoveExpiredFilters(Window& window, Time deadline) {
  Time next_deadline = kNever;
  for (auto& [framework, state] : window.inverse_offers) {
    if (state.filtered_until <= deadline) state.filtered_until.reset();
    next_deadline = std::min(next_deadline, state.filtered_until.value_or(kNever));
  }
  timers_.Set(window, next_deadline);
  state_.dirty.Record(ClusterChange::kDemand);
  dirty_windows_.Add(&window);
}

}  // namespace allot
