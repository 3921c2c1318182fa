// The recent asks that request devices or have constraints, from which `pack` predicts demand.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "allocator/constraints/agent_filter.h"
#include "allocator/resources/devices.h"

namespace allot {

// Its size is bounded, and old asks decay.
class DemandHistogram {
 public:
  struct Entry {
    // The first device resource that it requests. With an amount of 0, `request` is empty.
    DeviceType device_type = 0;
    Amount device_amount = 0;
    ResourceVector request;      // the other resources
    RefPtr<AgentFilter> filter;  // may be null
    double count = 0;
  };

  DemandHistogram(const Options& options, const Catalog& catalog)
      : options_(options), catalog_(catalog) {}

  // Records `count` asks or started tasks. An entry needs a device resource or a filter.
  void Add(const ResourceVector& request, const RefPtr<AgentFilter>& filter, size_t count);

  const std::vector<Entry>& entries() const { return entries_; }
  // The sum of all counts ever recorded.
  uint64_t sample_count() const { return sample_count_; }

 private:
  static std::string MakeKey(const Entry& entry);
  void Decay();

  const Options& options_;
  const Catalog& catalog_;
  std::vector<Entry> entries_;
  absl::flat_hash_map<std::string, size_t> positions_;
  uint64_t sample_count_ = 0;
  uint64_t last_decay_sample_count_ = 0;
};

}  // namespace allot
