#include "allocator/placement/fragmentation.h"

#include <absl/container/btree_map.h>

#include <bit>
#include <cmath>

#include "allocator/placement/cutting_stock.h"

namespace allot {
namespace {

using DemandEntries = std::vector<const DemandHistogram::Entry*>;

constexpr size_t kShapesPerEffort = 48;
constexpr size_t kMaxShapes = 144;
constexpr size_t kMaxPricedShares = 24;
constexpr size_t kMaxSampledAgents = 2048;
// The weight of a remainder's lost value, against that of lost room.
constexpr double kRemainderWeight = 16;

// Rounds `amount` down to its `bit_count` most significant bits.
Amount TruncateAmount(Amount amount, int bit_count) {
  const int shift =
      std::max(0, static_cast<int>(std::bit_width(static_cast<uint64_t>(amount))) - bit_count);
  return amount >> shift << shift;
}

float ToUnits(Amount amount) { return static_cast<float>(amount) / kUnit; }

// The commonest shares of a device among `entries`.
std::vector<ShareDemand> ListShareDemands(const DemandEntries& entries) {
  absl::btree_map<Amount, double> counts;
  for (const auto* entry : entries) {
    if (entry->device_amount < kUnit) counts[entry->device_amount] += entry->count;
  }
  std::vector<ShareDemand> demands;
  for (const auto& [share, count] : counts) demands.push_back({share, count});
  std::ranges::stable_sort(demands, std::greater(), &ShareDemand::count);
  demands.resize(std::min(demands.size(), kMaxPricedShares));
  return demands;
}

}  // namespace

FragmentationModel::FragmentationModel(const ClusterState& state, const AgentTags& tags,
                                       DeviceType type)
    : type_(type) {
  DemandEntries entries;
  for (const DemandHistogram::Entry& entry : state.demand.entries()) {
    if (entry.device_amount > 0 && entry.device_type == type) entries.push_back(&entry);
  }
  remainder_values_ = ComputeRemainderValues(ListShareDemands(entries));
  if (entries.empty()) return;
  ChooseDimensions(entries);
  int precision_bits = 6;
  const size_t max_shape_count = std::min(kMaxShapes, kShapesPerEffort * GetPackingEffort(state));
  while (!BuildShapes(entries, tags, precision_bits, max_shape_count)) --precision_bits;
  ComputeWeights(state, tags);
}

void FragmentationModel::ChooseDimensions(const DemandEntries& entries) {
  absl::btree_map<NameIndex, double> counts;
  for (const auto* entry : entries) {
    entry->request.ForEach([&](NameIndex name, Amount) { counts[name] += entry->count; });
  }
  for (const auto& [name, count] : counts) dimensions_.push_back(name);
  std::ranges::stable_sort(dimensions_, std::greater(),
                           [&](NameIndex name) { return counts[name]; });
  dimensions_.resize(std::min(dimensions_.size(), kMaxDimensions));
}

// Merges the entries whose amounts are equal at this precision. Returns false if that leaves too
// many shapes. A precision of 0 ignores all but the device amount, and always succeeds.
bool FragmentationModel::BuildShapes(const DemandEntries& entries, const AgentTags& tags,
                                     int precision_bits, size_t max_shape_count) {
  using Amounts = std::array<Amount, kMaxDimensions + 1>;  // the devices come first
  absl::btree_map<Amounts, DemandEntries> shapes;
  for (const auto* entry : entries) {
    Amounts key = {TruncateAmount(entry->device_amount, precision_bits + 3)};
    if (entry->device_amount >= kUnit)
      key[0] = std::max(key[0], kUnit + (entry->device_amount > kUnit ? 1 : 0));
    for (size_t i = 0; i < dimensions_.size(); ++i) {
      key[i + 1] = TruncateAmount(entry->request[dimensions_[i]], precision_bits);
    }
    shapes[key].push_back(entry);
    if (shapes.size() > max_shape_count && precision_bits > 0) return false;
  }
  blocks_.resize((shapes.size() + kLaneCount - 1) / kLaneCount);
  first_multi_device_block_ = blocks_.size();
  size_t shape = 0;
  for (const auto& [key, members] : shapes) {
    // The commonest entry represents the shape.
    const auto& commonest = **std::ranges::max_element(members, {}, &DemandHistogram::Entry::count);
    const Amount devices = commonest.device_amount;
    const Amount whole_copies = kUnit / devices;
    ShapeBlock& block = blocks_[shape / kLaneCount];
    const size_t lane = shape % kLaneCount;
    block.devices[lane] = ToUnits(devices);
    block.inverse_devices[lane] = 1 / ToUnits(devices);
    block.copies_per_device[lane] =
        devices <= kUnit ? static_cast<float>(whole_copies) : 1 / ToUnits(devices);
    for (size_t i = 0; i < kMaxDimensions; ++i) {
      const Amount amount = i < dimensions_.size() ? commonest.request[dimensions_[i]] : 0;
      block.inverse_amounts[i][lane] = amount > 0 ? 1 / static_cast<float>(amount) : 1e15F;
    }
    if (devices > kUnit)
      first_multi_device_block_ = std::min(first_multi_device_block_, shape / kLaneCount);
    absl::btree_map<uint64_t, double> counts;
    for (const auto* member : members)
      counts[tags.GetFilterBit(member->filter.get())] += member->count;
    for (const auto& [filter_bit, count] : counts) classes_.push_back({shape, filter_bit, count});
    ++shape;
  }
  float min_devices = HUGE_VALF;
  while (shape-- > 0) {
    ShapeBlock& block = blocks_[shape / kLaneCount];
    block.min_devices = min_devices = std::min(min_devices, block.devices[shape % kLaneCount]);
  }
  return true;
}

// A class that has little room left in the cluster weighs more.
void FragmentationModel::ComputeWeights(const ClusterState& state, const AgentTags& tags) {
  std::vector<const Agent*> agents;
  const size_t stride = state.agents.size() / kMaxSampledAgents + 1;
  for (size_t first = 0; first < state.agents.slot_count(); first += stride) {
    // The offset varies, in case agent types repeat with the period of the stride.
    const size_t slot = first + MixHash(0, first) % stride;
    const Agent* agent =
        slot < state.agents.slot_count() ? state.agents.At(static_cast<uint32_t>(slot)) : nullptr;
    if (agent != nullptr && agent->is_usable() && agent->devices().GetCount(type_) > 0)
      agents.push_back(agent);
  }
  absl::btree_map<uint64_t, WeightVector> room_by_filter_bits;
  for (const Agent* agent : agents) {
    std::vector<Lanes>& room = room_by_filter_bits[tags.ComputeFilterBits(*agent)].lanes;
    room.resize(blocks_.size());
    const AgentState agent_state = DescribeAgent(*agent);
    for (size_t i = 0; i < blocks_.size(); ++i) {
      room[i] += ComputeRoom(blocks_[i], agent_state, i >= first_multi_device_block_);
    }
  }
  for (DemandClass& demand : classes_) {
    const size_t block = demand.shape / kLaneCount;
    const size_t lane = demand.shape % kLaneCount;
    const double devices = blocks_[block].devices[lane];
    double room = devices;
    for (const auto& [filter_bits, sums] : room_by_filter_bits) {
      if ((demand.filter_bit & ~filter_bits) == 0)
        room += sums.lanes[block][lane] * static_cast<double>(stride);
    }
    demand.weight = demand.count * std::sqrt(devices) / (room * room);
    weight_sum_ += demand.weight;
  }
}

const FragmentationModel::WeightVector& FragmentationModel::GetWeights(uint64_t filter_bits) {
  const auto [entry, is_new] = weights_by_filter_bits_.try_emplace(filter_bits);
  if (!is_new) return entry->second;
  entry->second.lanes.resize(blocks_.size());
  for (const DemandClass& demand : classes_) {
    if ((demand.filter_bit & ~filter_bits) != 0) continue;
    entry->second.lanes[demand.shape / kLaneCount][demand.shape % kLaneCount] +=
        static_cast<float>(demand.weight);
  }
  return entry->second;
}

FragmentationModel::AgentState FragmentationModel::DescribeAgent(const Agent& agent) const {
  AgentState state;
  // The extra half of a thousandth keeps a shape that requests none of a resource from being
  // limited by it.
  state.free.fill(0.5);
  state.total.fill(0.5);
  for (size_t i = 0; i < dimensions_.size(); ++i) {
    state.free[i] += static_cast<float>(SumNamedScalars(agent.free(), dimensions_[i]));
    state.total[i] += static_cast<float>(SumNamedScalars(agent.total(), dimensions_[i]));
  }
  const DevicePool& pool = agent.devices().pools()[type_];
  state.device_count = static_cast<float>(pool.size());
  for (uint32_t index = 0; index < pool.size(); ++index) {
    const Amount free = pool.GetFree(index);
    if (free == kUnit) {
      ++state.idle_count;
    } else if (free > 0) {
      state.remainders.push_back(ToUnits(free));
    }
  }
  return state;
}

[[gnu::always_inline]] inline FragmentationModel::Lanes FragmentationModel::ComputeRoom(
    const ShapeBlock& block, const AgentState& state, bool has_multi_device) {
  using IntegerLanes = int32_t __attribute__((vector_size(16)));
  constexpr float kSlack = 1.00001F;  // absorbs the rounding error of an exact fit
  const auto floor = [](Lanes lanes) {
    return __builtin_convertvector(__builtin_convertvector(lanes * kSlack, IntegerLanes), Lanes);
  };
  const auto min = [](Lanes left, Lanes right) { return left < right ? left : right; };
  const auto get_min_ratio = [&](Lanes ratio, const std::array<float, kMaxDimensions>& amounts) {
    for (size_t i = 0; i < kMaxDimensions; ++i)
      ratio = min(ratio, amounts[i] * block.inverse_amounts[i]);
    return ratio;
  };
  const Lanes zero{};
  const Lanes one = zero + 1;

  Lanes device_copies = floor(state.idle_count * block.copies_per_device);
  Lanes usable_devices = zero + state.idle_count;
  for (const float remainder : state.remainders) {
    const Lanes copies = floor(remainder * block.inverse_devices);
    device_copies += copies;
    usable_devices += copies > 0 ? zero + remainder : zero;
  }
  const Lanes copies = floor(get_min_ratio(device_copies, state.free));
  const Lanes room = 0.25F * copies * block.devices +
                     0.375F * usable_devices *
                         (copies / (device_copies > 0 ? device_copies : one) + min(copies, one));
  if (!has_multi_device) return room;
  // An agent that almost fits a shape of several devices will fit it sooner, as tasks end.
  const Lanes fraction = get_min_ratio(state.idle_count * block.inverse_devices, state.free);
  const Lanes empty_ratio = get_min_ratio(state.device_count * block.inverse_devices, state.total);
  return (copies == 0) & (block.devices > 1) & (empty_ratio * kSlack >= 1)
             ? 0.5F * block.devices * fraction * fraction
             : room;
}

double FragmentationModel::ComputeWeightedRoom(const AgentState& state,
                                               const WeightVector& weights) const {
  float max_request = state.idle_count > 0 ? HUGE_VALF : 0;
  for (const float remainder : state.remainders) max_request = std::max(max_request, remainder);
  Lanes sum{};
  for (size_t i = 0; i < blocks_.size() && blocks_[i].min_devices <= max_request; ++i) {
    sum += weights.lanes[i] * ComputeRoom(blocks_[i], state, i >= first_multi_device_block_);
  }
  return static_cast<double>(sum[0]) + sum[1] + sum[2] + sum[3];
}

FragmentationModel::Choice FragmentationModel::Evaluate(const Agent& agent, uint64_t filter_bits,
                                                        uint64_t state_hash,
                                                        const ResourceVector& request) {
  const WeightVector& weights = GetWeights(filter_bits);
  AgentState state = DescribeAgent(agent);
  CachedRoom& cached = room_cache_[state_hash % room_cache_.size()];
  if (state_hash == 0 || cached.state_hash != state_hash)
    cached = {state_hash, ComputeWeightedRoom(state, weights)};
  const double room_before = cached.room;
  const double tolerance = 2e-6 * room_before + 1e-10 * weight_sum_;
  for (size_t i = 0; i < dimensions_.size(); ++i)
    state.free[i] -= static_cast<float>(request[dimensions_[i]]);
  const Amount share = request[agent.devices().GetName(type_)];
  if (share % kUnit == 0) {
    state.idle_count -= ToUnits(share);
    return {{room_before - ComputeWeightedRoom(state, weights), tolerance}};
  }

  const DevicePool& pool = agent.devices().pools()[type_];
  Choice best;
  absl::InlinedVector<Amount, 8> tried;
  for (uint32_t index = 0; index < pool.size(); ++index) {
    const Amount free = pool.GetFree(index);
    if (free < share || std::ranges::find(tried, free) != tried.end()) continue;
    tried.push_back(free);
    AgentState after = state;
    if (free == kUnit) {
      --after.idle_count;
      after.remainders.push_back(ToUnits(free - share));
    } else {
      *std::ranges::find(after.remainders, ToUnits(free)) = ToUnits(free - share);
    }
    const double cost = room_before - ComputeWeightedRoom(after, weights) +
                        kRemainderWeight * weight_sum_ *
                            (remainder_values_[free] - remainder_values_[free - share]);
    if (!best.device || cost < best.cost.value - tolerance ||
        (cost <= best.cost.value + tolerance && free < pool.GetFree(*best.device))) {
      best = {{cost, tolerance}, index};
    }
  }
  return best;
}

}  // namespace allot
