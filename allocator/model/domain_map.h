// Partitions of the agents into domains, such as racks, by the values of some keys.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <deque>
#include <vector>

#include "allocator/constraints/agent_filter.h"

namespace allot {

class Agent;
class AgentTable;

// The agents that have the same values. It exists while it has an agent.
struct Domain : Interned {
  std::string name;  // the values, joined with '/'
  absl::InlinedVector<Agent*, 1> agents;
};

class DomainMap : public Interned {
 public:
  // An agent is in no domain if it lacks one of `keys` or of `required_keys`, or if `filter` is not
  // null and rejects it.
  struct Spec {
    std::vector<PropertyKey> keys;
    std::vector<PropertyKey> required_keys;
    RefPtr<AgentFilter> filter;
  };

  explicit DomainMap(Spec spec) : spec_(std::move(spec)) {}

  // Returns null if the agent in `slot` is in no domain.
  const Domain* Find(uint32_t slot) const {
    return slot < by_slot_.size() ? by_slot_[slot].domain.get() : nullptr;
  }
  const InternTable<Domain>& domains() const { return domains_; }
  bool HasAllAgents() const { return excluded_agent_count_ == 0; }
  bool has_filter() const { return static_cast<bool>(spec_.filter); }
  const std::string& GetLastKey() const { return spec_.keys.back().text(); }

 private:
  friend class DomainTable;
  struct Entry {
    RefPtr<Domain> domain;
    uint32_t position = 0;  // in domain->agents
  };

  void AddAgent(Agent& agent);
  void RemoveAgent(const Agent& agent);

  const Spec spec_;
  InternTable<Domain> domains_;
  std::vector<Entry> by_slot_;
  size_t excluded_agent_count_ = 0;
};

// Keeps the maps that are in use up to date.
class DomainTable {
 public:
  // Creating a map takes time linear in `agents`. Returns null if the map is new and `max_count`
  // exist.
  RefPtr<DomainMap> Intern(DomainMap::Spec spec, const AgentTable& agents,
                           size_t max_count = SIZE_MAX);
  const InternTable<DomainMap>& maps() const { return maps_; }

  // AgentTable calls these around each change of an agent's properties.
  void AddAgent(Agent& agent);
  void RemoveAgent(const Agent& agent);
  // Changes whenever an agent enters or leaves a domain.
  uint64_t version() const { return version_; }

 private:
  InternTable<DomainMap> maps_;
  // The newest maps stay alive, so that short-lived asks do not rebuild them.
  std::deque<RefPtr<DomainMap>> recent_maps_;
  uint64_t version_ = 0;
};

}  // namespace allot
