// Scheduled maintenance, and the inverse offers that ask frameworks to leave an agent.
#pragma once

#include <absl/container/node_hash_map.h>
#include <allot/reports.h>

#include "allocator/model/cluster_state.h"

namespace allot {

class MaintenanceStore {
 public:
  explicit MaintenanceStore(ClusterState& state) : state_(state) {}

  // Also discards the agent's inverse offers, answers and filters.
  void SetSchedule(Agent& agent, const std::optional<Unavailability>& unavailability);
  std::optional<Unavailability> GetSchedule(const Agent& agent) const;

  // Call it after a grant on `agent`: its framework may need an inverse offer.
  void MarkDirty(const Agent& agent) {
    if (agent.has_maintenance()) dirty_windows_.Add(&windows_.at(&agent));
  }
  // Call it after a framework has become active.
  void MarkAllDirty() { is_all_dirty_ = true; }
  void MakeInverseOffers(std::vector<InverseOffer>& offers);

  // Returns false if `framework` has no unanswered inverse offer for `agent`.
  bool Answer(const Framework& framework, const Agent& agent, bool accept,
              std::optional<Time> filter_until);
  std::vector<InverseOfferStatus> ListStatuses() const;

  void ClearFilters(const Agent& agent);
  void ClearFilters(const Framework& framework);
  void WithdrawInverseOffers(const Framework& framework);
  void RemoveFramework(const Framework& framework);

  Time next_deadline() const {
    return std::min(timers_.next_deadline(), end_timers_.next_deadline());
  }
  void Expire();

 private:
  struct InverseOfferState {
    bool is_unanswered = false;
    std::optional<Time> filtered_until;
    InverseOfferStatus::Answer answer = InverseOfferStatus::Answer::kNone;
  };
  struct Window {
    const Agent* agent = nullptr;
    Unavailability unavailability;
    absl::flat_hash_map<const Framework*, InverseOfferState> inverse_offers;
    Timer timer;  // for the earliest filter
    Timer end_timer;
    IndexedSetHook dirty_hook;
  };

  template <class Update>
  void UpdateInverseOffers(const Framework& framework, Update update);
  void RemoveExpiredFilters(Window& window, Time deadline);

  ClusterState& state_;
  absl::node_hash_map<const Agent*, Window> windows_;
  absl::flat_hash_map<const Framework*, absl::flat_hash_set<Window*>> windows_by_framework_;
  IndexedSet<Window, &Window::dirty_hook> dirty_windows_;
  bool is_all_dirty_ = false;
  TimerQueue<Window, &Window::timer> timers_;
  TimerQueue<Window, &Window::end_timer> end_timers_;
};

}  // namespace allot
