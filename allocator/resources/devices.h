// Resources that come as indexed devices, of which a task uses whole ones or a share of one.
#pragma once

#include <absl/container/inlined_vector.h>
#include <allot/placement_rules.h>

#include <span>

#include "allocator/resources/resource_vector.h"

namespace allot {

// The position of a resource name in Options::devices.
using DeviceType = uint32_t;

struct DeviceShare {
  DeviceType type = 0;
  uint32_t index = 0;
  Amount amount = 0;  // at most kUnit
};

// The devices of one allocation, sorted by type and index. Immutable once it is shared.
struct DeviceShares : RefCounted {
  absl::InlinedVector<DeviceShare, 2> items;
};

// Returns null if `shares` is empty.
inline RefPtr<const DeviceShares> ShareDevices(DeviceShares shares) {
  return RefPtr<const DeviceShares>(shares.items.empty() ? nullptr
                                                         : new DeviceShares(std::move(shares)));
}

// The devices of one type on one agent.
class DevicePool {
 public:
  // 0 if the agent's total is not a whole number of devices. The resource is then a plain scalar.
  uint32_t size() const { return size_; }
  // Negative if the device is overcommitted.
  Amount GetFree(uint32_t index) const { return kUnit - used_[index]; }
  // The largest request that fits: the idle devices or, with none, the largest free share.
  Amount GetMaxRequest() const;
  bool Fits(Amount request) const {
    return size_ == 0 || (IsDeviceRequest(request) && request <= GetMaxRequest());
  }
  // The number of requests of this amount that fit together.
  Amount CountCopies(Amount request) const;
  // Whether `request` is a share of one device, or a whole number of them.
  static bool IsDeviceRequest(Amount request) { return request < kUnit || request % kUnit == 0; }

  void SetTotal(Amount total);
  void AddUsed(uint32_t index, Amount amount);

 private:
  uint32_t size_ = 0;
  // Longer than size_ if the agent has lost devices that tasks used.
  absl::InlinedVector<int32_t, 8> used_;
};

// All the devices of one agent.
class DeviceInventory {
 public:
  // Whether no pool has ever had a device.
  bool empty() const { return pools_.empty(); }
  // By DeviceType. Trailing types may be missing.
  std::span<const DevicePool> pools() const { return pools_; }
  const std::string& GetTypeName(DeviceType type) const { return type_names_[type]; }
  NameIndex GetName(DeviceType type) const { return names_[type]; }
  uint32_t GetCount(DeviceType type) const {
    return type < pools_.size() ? pools_[type].size() : 0;
  }
  // Calls visit(type, name, pool) for each pool that has devices.
  template <class Visit>
  void ForEachPool(Visit visit) const {
    for (DeviceType type = 0; type < pools_.size(); ++type) {
      if (pools_[type].size() > 0) visit(type, names_[type], pools_[type]);
    }
  }
  // Whether the devices can hold `request`. The scalar amounts are not checked.
  bool Fits(const ResourceVector& request) const;
  bool FitsIfIdle(const ResourceVector& request) const;
  bool HasFree(const DeviceShares& shares) const;

  // The devices for a task's `resources`: those of `preferred`, which may be null, and then the
  // best fits, even if that overcommits them. Returns null if it needs none.
  RefPtr<const DeviceShares> Select(const Resources& resources,
                                    const DeviceShares* preferred) const;
  std::vector<DeviceAssignment> Describe(const DeviceShares& shares) const;

  // `device_names` is Options::devices, and must outlive the inventory.
  void SetTotal(const Resources& total, std::span<const std::string> device_names);
  // `sign` is 1 to occupy the shares, and -1 to release them.
  void AddUsed(const DeviceShares& shares, int sign);

 private:
  std::vector<DevicePool> pools_;
  const std::string* type_names_ = nullptr;
  absl::InlinedVector<NameIndex, 1> names_;  // meaningful for the pools that have devices
};

// Appends the devices of `pool` for `amount`: first those in `preferred`, and then the best fits.
// It always assigns the whole amount, and returns false if that overcommits a device.
bool AssignDevices(const DevicePool& pool, DeviceType type, Amount amount,
                   const DeviceShares* preferred, DeviceShares& shares);

}  // namespace allot
