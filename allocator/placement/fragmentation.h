// The cost that `pack` minimizes on agents with devices: the room that a placement takes from the
// asks that are likely to follow. docs/placement.md gives the formulas.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <vector>

#include "allocator/model/cluster_state.h"
#include "allocator/placement/agent_tags.h"

namespace allot {

struct FragmentationCost {
  double value = 0;
  double tolerance = 0;  // the rounding error: smaller differences are ties
};

// How thoroughly `pack` searches, from 1 to 16. It falls as the cluster grows, since a large
// cluster needs more placements a second, and each one wastes a smaller part of it.
inline int GetPackingEffort(const ClusterState& state) {
  return static_cast<int>(std::clamp<size_t>(32'768 / (state.agents.size() + 1), 1, 16));
}

// The demand for one DeviceType, as of its construction.
class FragmentationModel {
 public:
  struct Choice {
    FragmentationCost cost;
    std::optional<uint32_t> device;  // for a share of one
  };

  FragmentationModel(const ClusterState& state, const AgentTags& tags, DeviceType type);

  // `request` must fit `agent`, which has devices of this type and the filter bits `filter_bits`.
  // `state_hash` is that of its AgentScore, or 0 if that is unknown.
  Choice Evaluate(const Agent& agent, uint64_t filter_bits, uint64_t state_hash,
                  const ResourceVector& request);

 private:
  // Four ask shapes are evaluated at a time.
  using Lanes = float __attribute__((vector_size(16)));
  static constexpr size_t kLaneCount = 4;
  // The resources, other than the devices, that limit the copies of a shape.
  static constexpr size_t kMaxDimensions = 3;

  struct ShapeBlock {
    Lanes devices{};            // the amount requested, in devices
    Lanes inverse_devices{};    // 1 / devices
    Lanes copies_per_device{};  // on an idle one
    // 1 / the amount requested; huge if it is 0.
    std::array<Lanes, kMaxDimensions> inverse_amounts{};
    float min_devices = 0;  // of this block and all later ones
  };
  // Asks with one shape and one filter.
  struct DemandClass {
    size_t shape = 0;
    uint64_t filter_bit = 0;  // 0 if every agent is eligible
    double count = 0;
    double weight = 0;
  };
  struct AgentState {
    std::array<float, kMaxDimensions> free{};
    std::array<float, kMaxDimensions> total{};
    float device_count = 0;
    float idle_count = 0;
    absl::InlinedVector<float, 8> remainders;  // the free shares of partly used devices
  };
  struct CachedRoom {
    uint64_t state_hash = 0;
    double room = 0;
  };
  struct WeightVector {
    std::vector<Lanes> lanes;
  };

  void ChooseDimensions(const std::vector<const DemandHistogram::Entry*>& entries);
  bool BuildShapes(const std::vector<const DemandHistogram::Entry*>& entries, const AgentTags& tags,
                   int precision_bits, size_t max_shape_count);
  void ComputeWeights(const ClusterState& state, const AgentTags& tags);
  AgentState DescribeAgent(const Agent& agent) const;
  static Lanes ComputeRoom(const ShapeBlock& block, const AgentState& state, bool has_multi_device);
  double ComputeWeightedRoom(const AgentState& state, const WeightVector& weights) const;
  const WeightVector& GetWeights(uint64_t filter_bits);

  const DeviceType type_;
  absl::InlinedVector<NameIndex, kMaxDimensions> dimensions_;
  std::vector<ShapeBlock> blocks_;  // by ascending device amount
  size_t first_multi_device_block_ = 0;
  std::vector<DemandClass> classes_;
  double weight_sum_ = 0;
  std::vector<double> remainder_values_;
  absl::flat_hash_map<uint64_t, WeightVector> weights_by_filter_bits_;
  std::vector<CachedRoom> room_cache_ = std::vector<CachedRoom>(1024);  // direct-mapped
};

}  // namespace allot
