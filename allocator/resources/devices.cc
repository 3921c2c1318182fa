#include "allocator/resources/devices.h"

#include <allot/limits.h>

#include "base/bit_set.h"

namespace allot {
namespace {

// The unassigned device with the least free amount that is at least `amount`, or else the most.
std::optional<uint32_t> FindBestFitDevice(const DevicePool& pool, Amount amount,
                                          const BitSet& assigned) {
  const auto get_rank = [&](uint32_t index) {
    const Amount free = pool.GetFree(index);
    return std::pair(free < amount, free < amount ? -free : free);
  };
  std::optional<uint32_t> best;
  for (uint32_t index = 0; index < pool.size(); ++index) {
    if (assigned.Has(index)) continue;
    if (pool.GetFree(index) == amount) return index;
    if (!best || get_rank(index) < get_rank(*best)) best = index;
  }
  return best;
}

// The freest come first, since whole devices are assigned before a share.
std::vector<uint32_t> ListPreferredDevices(const DevicePool& pool, DeviceType type,
                                           const DeviceShares& preferred) {
  std::vector<uint32_t> indexes;
  for (const DeviceShare& share : preferred.items) {
    if (share.type == type && share.index < pool.size()) indexes.push_back(share.index);
  }
  std::ranges::stable_sort(indexes, std::greater(),
                           [&](uint32_t index) { return pool.GetFree(index); });
  return indexes;
}

}  // namespace

Amount DevicePool::GetMaxRequest() const {
  Amount idle_count = 0;
  Amount max_free = 0;
  for (uint32_t index = 0; index < size_; ++index) {
    idle_count += used_[index] == 0 ? 1 : 0;
    max_free = std::max(max_free, GetFree(index));
  }
  return std::max(idle_count * kUnit, max_free);
}

Amount DevicePool::CountCopies(Amount request) const {
  if (request >= kUnit) return GetMaxRequest() / request;
  Amount count = 0;
  for (uint32_t index = 0; index < size_; ++index)
    count += std::max<Amount>(GetFree(index), 0) / request;
  return count;
}

void DevicePool::SetTotal(Amount total) {
  const bool is_whole = total % kUnit == 0 && total / kUnit <= limits::kMaxDevices;
  size_ = is_whole ? static_cast<uint32_t>(total / kUnit) : 0;
  if (used_.size() < size_) used_.resize(size_);
}

void DevicePool::AddUsed(uint32_t index, Amount amount) {
  used_[index] += static_cast<int32_t>(amount);
}

bool DeviceInventory::Fits(const ResourceVector& request) const {
  for (DeviceType type = 0; type < pools_.size(); ++type) {
    const Amount amount = request[names_[type]];
    if (amount > 0 && !pools_[type].Fits(amount)) return false;
  }
  return true;
}

bool DeviceInventory::FitsIfIdle(const ResourceVector& request) const {
  bool fits = true;
  ForEachPool([&](DeviceType, NameIndex name, const DevicePool&) {
    fits = fits && DevicePool::IsDeviceRequest(request[name]);
  });
  return fits;
}

bool DeviceInventory::HasFree(const DeviceShares& shares) const {
  return std::ranges::all_of(shares.items, [&](const DeviceShare& share) {
    return pools_[share.type].GetFree(share.index) >= share.amount;
  });
}

RefPtr<const DeviceShares> DeviceInventory::Select(const Resources& resources,
                                                   const DeviceShares* preferred) const {
  DeviceShares shares;
  ForEachPool([&](DeviceType type, NameIndex name, const DevicePool& pool) {
    AssignDevices(pool, type, SumNamedScalars(resources, name), preferred, shares);
  });
  return ShareDevices(std::move(shares));
}

std::vector<DeviceAssignment> DeviceInventory::Describe(const DeviceShares& shares) const {
  std::vector<DeviceAssignment> assignments;
  for (const DeviceShare& share : shares.items) {
    const std::string& name = GetTypeName(share.type);
    if (assignments.empty() || assignments.back().name != name) assignments.push_back({name});
    assignments.back().indexes.push_back(share.index);
  }
  return assignments;
}

void DeviceInventory::SetTotal(const Resources& total, std::span<const std::string> device_names) {
  type_names_ = device_names.data();
  for (DeviceType type = 0; type < device_names.size(); ++type) {
    const Resource* resource = std::ranges::find_if(
        total, [&](const Resource& item) { return item.kind->name->key() == device_names[type]; });
    if (resource == total.end()) {
      if (type < pools_.size()) pools_[type].SetTotal(0);
      continue;
    }
    if (type >= pools_.size()) {
      pools_.resize(type + 1);
      names_.resize(type + 1);
    }
    names_[type] = resource->kind->name_index;
    pools_[type].SetTotal(SumNamedScalars(total, names_[type]));
  }
}

void DeviceInventory::AddUsed(const DeviceShares& shares, int sign) {
  for (const DeviceShare& share : shares.items) {
    pools_[share.type].AddUsed(share.index, sign * share.amount);
  }
}

bool AssignDevices(const DevicePool& pool, DeviceType type, Amount amount,
                   const DeviceShares* preferred, DeviceShares& shares) {
  const auto first = std::ssize(shares.items);
  const std::vector<uint32_t> indexes =
      preferred != nullptr ? ListPreferredDevices(pool, type, *preferred) : std::vector<uint32_t>();
  BitSet assigned;
  bool fits = true;
  for (size_t i = 0; amount > 0; ++i) {
    const Amount part = std::min(amount, kUnit);
    const std::optional<uint32_t> index =
        i < indexes.size() ? indexes[i] : FindBestFitDevice(pool, part, assigned);
    if (!index) break;
    fits = fits && pool.GetFree(*index) >= part;
    assigned.Set(*index, true);
    shares.items.push_back({type, *index, part});
    amount -= part;
  }
  std::ranges::sort(shares.items.begin() + first, shares.items.end(), {}, &DeviceShare::index);
  return fits && amount == 0;
}

}  // namespace allot
