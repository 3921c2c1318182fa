#pragma once

#include <allot/events.h>

#include "base/bit_set.h"

namespace allot {

// The selectors that match an agent class or a hostname.
struct SelectorMatchCache {
  uint64_t last_serial = 0;  // selectors with a higher serial have not been evaluated
  BitSet matches;            // by selector index
};

// The properties of an agent that constraints can test, except for its id and hostname. Agents with
// equal properties share one class.
struct AgentClass : Interned {
  AgentClass(std::string class_region, std::string class_zone, Attributes class_attributes,
             std::vector<Taint> class_taints)
      : region(std::move(class_region)),
        zone(std::move(class_zone)),
        attributes(std::move(class_attributes)),
        taints(std::move(class_taints)) {}

  mutable SelectorMatchCache match_cache;  // of the selectors that do not test the hostname
  const std::string region;
  const std::string zone;
  const Attributes attributes;
  const std::vector<Taint> taints;
};

// All that constraints can test of one agent.
struct AgentProperties {
  RefPtr<AgentClass> agent_class;
  std::string hostname;
  const std::string* id = nullptr;
  mutable SelectorMatchCache match_cache;  // of the selectors that test the hostname
};

}  // namespace allot
