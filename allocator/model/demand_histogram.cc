#include "allocator/model/demand_histogram.h"

#include "base/intern_key.h"

namespace allot {
namespace {

constexpr size_t kMaxHistogramEntries = 2048;
constexpr uint64_t kSamplesPerHalfLife = 16'384;
// One request with a large `count` must not erase all others.
constexpr size_t kMaxSamplesPerRequest = 1024;

}  // namespace

std::string DemandHistogram::MakeKey(const Entry& entry) {
  std::string key;
  AppendToKey(key, entry.device_type, entry.device_amount,
              entry.filter ? entry.filter->serial() : 0);
  entry.request.ForEach([&](NameIndex name, Amount amount) { AppendToKey(key, name, amount); });
  return key;
}

void DemandHistogram::Add(const ResourceVector& request, const RefPtr<AgentFilter>& filter,
                          size_t count) {
  Entry entry{.filter = filter};
  request.ForEach([&](NameIndex name, Amount amount) {
    const auto device = std::ranges::find(options_.devices, catalog_.names().At(name)->key());
    if (device == options_.devices.end() || entry.device_amount > 0 ||
        !DevicePool::IsDeviceRequest(amount)) {
      return;
    }
    entry.device_type = static_cast<DeviceType>(device - options_.devices.begin());
    entry.device_amount = amount;
    entry.request = request;
    entry.request.At(name) = 0;
  });
  if (entry.device_amount == 0 && !filter) return;
  if (entries_.size() >= kMaxHistogramEntries ||
      sample_count_ - last_decay_sample_count_ >= kSamplesPerHalfLife) {
    Decay();
  }
  const auto [position, is_new] = positions_.try_emplace(MakeKey(entry), entries_.size());
  if (is_new) entries_.push_back(std::move(entry));
  count = std::min(count, kMaxSamplesPerRequest);
  entries_[position->second].count += static_cast<double>(count);
  sample_count_ += count;
}

// Halves the counts, and drops the rarest entries.
void DemandHistogram::Decay() {
  constexpr double kMinCount = 0.1;
  last_decay_sample_count_ = sample_count_;
  for (Entry& entry : entries_) entry.count /= 2;
  std::erase_if(entries_, [](const Entry& entry) { return entry.count < kMinCount; });
  std::ranges::stable_sort(entries_, std::greater(), &Entry::count);
  entries_.resize(std::min(entries_.size(), kMaxHistogramEntries / 2));
  positions_.clear();
  for (const Entry& entry : entries_) positions_.emplace(MakeKey(entry), positions_.size());
}

}  // namespace allot
