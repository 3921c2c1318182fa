#include "allocator/model/domain_map.h"

#include "allocator/model/agent_table.h"
#include "base/intern_key.h"

namespace allot {

void DomainMap::AddAgent(Agent& agent) {
  const AgentProperties& properties = agent.properties();
  const auto is_missing = [&](const PropertyKey& key) {
    return key.FindValue(properties) == nullptr;
  };
  if (std::ranges::any_of(spec_.keys, is_missing) ||
      std::ranges::any_of(spec_.required_keys, is_missing) ||
      (spec_.filter && !spec_.filter->Matches(properties))) {
    ++excluded_agent_count_;
    return;
  }
  std::string values;
  for (const PropertyKey& key : spec_.keys) AppendToKey(values, *key.FindValue(properties));
  RefPtr<Domain> domain = domains_.GetOrCreate(values);
  if (domain->agents.empty()) {
    for (const PropertyKey& key : spec_.keys) {
      domain->name.append(&key == spec_.keys.data() ? "" : "/").append(*key.FindValue(properties));
    }
  }
  if (agent.slot >= by_slot_.size()) by_slot_.resize(agent.slot + 1);
  by_slot_[agent.slot] = {domain, static_cast<uint32_t>(domain->agents.size())};
  domain->agents.push_back(&agent);
}

void DomainMap::RemoveAgent(const Agent& agent) {
  if (Find(agent.slot) == nullptr) {
    --excluded_agent_count_;
    return;
  }
  Entry& entry = by_slot_[agent.slot];
  auto& agents = entry.domain->agents;
  by_slot_[agents.back()->slot].position = entry.position;
  agents[entry.position] = agents.back();
  agents.pop_back();
  entry = {};
}

RefPtr<DomainMap> DomainTable::Intern(DomainMap::Spec spec, const AgentTable& agents,
                                      size_t max_count) {
  constexpr size_t kMaxRecentMaps = 8;
  std::string key;
  AppendToKey(key, spec.filter ? spec.filter->serial() : 0, spec.keys.size());
  for (const PropertyKey& property : spec.keys) AppendToKey(key, property.text());
  for (const PropertyKey& property : spec.required_keys) AppendToKey(key, property.text());
  if (DomainMap* existing = maps_.Find(key)) return RefPtr<DomainMap>(existing);
  if (maps_.size() >= max_count) recent_maps_.clear();
  if (maps_.size() >= max_count) return {};
  RefPtr<DomainMap> map = maps_.Add(key, std::move(spec));
  agents.ForEach([&](Agent& agent) { map->AddAgent(agent); });
  recent_maps_.push_back(map);
  if (recent_maps_.size() > kMaxRecentMaps) recent_maps_.pop_front();
  return map;
}

void DomainTable::AddAgent(Agent& agent) {
  ++version_;
  for (DomainMap* map : maps_.All()) map->AddAgent(agent);
}

void DomainTable::RemoveAgent(const Agent& agent) {
  ++version_;
  for (DomainMap* map : maps_.All()) map->RemoveAgent(agent);
}

}  // namespace allot
