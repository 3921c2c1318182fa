#include "allocator/placement/agent_score.h"

#include "allocator/constraints/taints.h"
#include "allocator/placement/agent_tags.h"

namespace allot {

AgentScore ComputeAgentScore(Placement policy, const Agent& agent, uint64_t filter_bits) {
  const std::vector<Taint>& taints = agent.properties().agent_class->taints;
  AgentScore score{.has_soft_taint = !taints.empty() && HasUntoleratedSoftTaint(taints)};
  if (policy == Placement::kFirstFit) return score;
  const ResourceVector free = SumScalars(agent.free(), kExemptFromQuota);
  const ResourceVector total = SumScalars(agent.total(), kExemptFromQuota);
  total.ForEach([&](NameIndex name, Amount amount) {
    score.utilization = std::max(
        score.utilization, static_cast<double>(amount - free[name]) / static_cast<double>(amount));
  });
  if (policy == Placement::kSpread) return score;
  score.utilization = -score.utilization;

  uint64_t devices_hash = 0;  // a sum, since the order of devices does not matter
  agent.devices().ForEachPool([&](DeviceType type, NameIndex name, const DevicePool& pool) {
    score.has_devices = true;
    score.free_device_amount += static_cast<int32_t>(free[name]);
    for (uint32_t index = 0; index < pool.size(); ++index) {
      devices_hash += MixHash(MixHash(1, type), pool.GetFree(index));
    }
  });
  if (!score.has_devices) return score;
  score.state_hash = MixHash(devices_hash, filter_bits);
  total.ForEach([&](NameIndex name, Amount amount) {
    score.state_hash = MixHash(MixHash(MixHash(score.state_hash, name), amount), free[name]);
  });
  return score;
}

}  // namespace allot
