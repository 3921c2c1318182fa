#include "allocator/placement/device_chooser.h"

namespace allot {

void DeviceChooser::UpdateModels(size_t placement_count) {
  if (state_.demand.entries().empty()) return;
  placement_count_ += placement_count;
  const uint64_t tick = state_.demand.sample_count() + placement_count_;
  // An update can cost time linear in the agents. It is more frequent while there are few samples.
  const uint64_t interval = std::min(std::max<uint64_t>(256, state_.agents.size() / 8), tick / 4);
  if (tick - last_update_tick_ <= interval) return;
  last_update_tick_ = tick;
  index_.UpdateFilterTags();
  if (state_.options.placement != Placement::kPack) return;
  models_.clear();
  for (DeviceType type = 0; type < state_.options.devices.size(); ++type) {
    models_.emplace_back(state_, index_.tags(), type);
  }
}

FragmentationCost DeviceChooser::ComputeCost(const AgentIndex::Entry& entry,
                                             const ResourceVector& request) {
  FragmentationCost sum;
  if (models_.empty()) return sum;
  entry.agent->devices().ForEachPool([&](DeviceType type, NameIndex, const DevicePool&) {
    const FragmentationCost cost =
        models_[type]
            .Evaluate(*entry.agent, entry.filter_bits, entry.score.state_hash, request)
            .cost;
    sum.value += cost.value;
    sum.tolerance += cost.tolerance;
  });
  return sum;
}

RefPtr<const DeviceShares> DeviceChooser::ChooseDevices(const Agent& agent,
                                                        const ResourceVector& request) {
  DeviceShares shares;
  agent.devices().ForEachPool([&](DeviceType type, NameIndex name, const DevicePool& pool) {
    const Amount amount = request[name];
    // Beside an offer, the best fit keeps whole devices for the tasks that the offer launches.
    if (amount > 0 && amount < kUnit && !models_.empty() && agent.offers.empty()) {
      const uint64_t filter_bits = index_.tags().ComputeFilterBits(agent);
      if (const auto device =
              models_[type].Evaluate(agent, filter_bits, /*state_hash=*/0, request).device) {
        return shares.items.push_back({type, *device, amount});
      }
    }
    AssignDevices(pool, type, amount, nullptr, shares);
  });
  return ShareDevices(std::move(shares));
}

}  // namespace allot
