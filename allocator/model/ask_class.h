#pragma once

#include <string>

#include "allocator/constraints/agent_filter.h"
#include "allocator/model/runtime_estimator.h"
#include "allocator/resources/ports.h"

namespace allot {

// The quantities of an ask.
struct ResourceRequest : Interned {
  explicit ResourceRequest(SparseResourceVector requested) : amounts(std::move(requested)) {
    vector.Add(amounts);
  }

  const SparseResourceVector amounts;
  ResourceVector vector;  // the same, in dense form
  Resources unreserved;   // the same, as unreserved resources; set by the first such assignment
};

// An agent's position in the order of the placement policy. Smaller is better.
struct AgentScore {
  bool has_soft_taint = false;
  // These two and `state_hash` are set only under `pack`.
  bool has_devices = false;
  int32_t free_device_amount = 0;
  double utilization = 0;   // negated under `pack`
  uint64_t state_hash = 0;  // agents with devices and equal hashes have equal fragmentation costs
  auto operator<=>(const AgentScore&) const = default;
};

// Where the last search of the agent index stopped. The agents before that position were rejected,
// and are not tested again until they change.
struct SearchCursor {
  uint64_t index_version = 0;
  bool has_match = false;  // false if all agents were rejected
  uint32_t agent_slot = 0;
  AgentScore score;
  std::string agent_id;
};

// An upper bound on the asks of one class that fit the cluster together, as of a version of the
// agent index.
struct CopyBound {
  uint64_t index_version = 0;
  int64_t count = 0;
};

// An equivalence class of asks: they fit the same agents, reservations, quota and the rules
// about other tasks aside.
struct AskClass : Interned {
  AskClass(RefPtr<ResourceRequest> class_request, RefPtr<AgentSelector> class_selector,
           RefPtr<AgentFilter> class_filter, PortRequest class_ports, Duration class_time_limit)
      : request(std::move(class_request)),
        selector(std::move(class_selector)),
        filter(std::move(class_filter)),
        ports(std::move(class_ports)),
        time_limit(class_time_limit) {}

  const RefPtr<ResourceRequest> request;
  const RefPtr<AgentSelector> selector;
  const RefPtr<AgentFilter> filter;  // if not null, it applies instead of `selector`
  const PortRequest ports;
  const Duration time_limit;
  size_t waiting_count = 0;
  CopyBound copy_bound;
  SearchCursor unreserved_cursor;  // for capacity that every role may use
  SearchCursor any_role_cursor;    // for capacity that some role may use
};

}  // namespace allot
