#include "allocator/model/agent_table.h"

#include "base/intern_key.h"

namespace allot {
namespace {

bool HasGpus(const Resources& resources) {
  return std::ranges::any_of(resources, [](const Resource& resource) {
    return resource.kind->scalar() && resource.kind->name->key() == absl::string_view("gpus");
  });
}

}  // namespace

Agent& AgentTable::Add(AgentSpec& spec) {
  auto agent = std::make_unique<Agent>();
  agent->properties_.hostname = spec.hostname.empty() ? spec.id : std::move(spec.hostname);
  agent->properties_.agent_class = InternClass(std::move(spec.region), std::move(spec.zone),
                                               std::move(spec.attributes), std::move(spec.taints));
  agent->id = std::move(spec.id);
  agent->properties_.id = &agent->id;
  agent->properties_version_ = ++last_properties_version_;
  if (vacant_slots_.empty()) {
    vacant_slots_.push_back(static_cast<uint32_t>(by_slot_.size()));
    by_slot_.push_back(nullptr);
  }
  agent->slot = vacant_slots_.back();
  vacant_slots_.pop_back();
  by_slot_[agent->slot] = agent.get();
  domains_.AddAgent(*agent);
  return by_id_.Add(std::move(agent));
}

void AgentTable::Remove(Agent& agent) {
  SetUsable(agent, false);
  domains_.RemoveAgent(agent);
  by_slot_[agent.slot] = nullptr;
  vacant_slots_.push_back(agent.slot);
  by_id_.Erase(agent);
}

void AgentTable::SetProperties(Agent& agent, Attributes attributes, std::vector<Taint> taints) {
  domains_.RemoveAgent(agent);
  RefPtr<AgentClass>& agent_class = agent.properties_.agent_class;
  agent_class =
      InternClass(agent_class->region, agent_class->zone, std::move(attributes), std::move(taints));
  agent.properties_.match_cache.last_serial = 0;
  agent.properties_version_ = ++last_properties_version_;
  domains_.AddAgent(agent);
  dirty_.Record(AgentChange::kCapacity, agent);
}

void AgentTable::SetMaintenance(Agent& agent, const std::optional<Unavailability>& window) {
  maintenance_count_ += (window ? 1 : 0) - (agent.has_maintenance_ ? 1 : 0);
  agent.has_maintenance_ = window.has_value();
  agent.maintenance_start_ = window ? window->start : kNever;
  agent.maintenance_end_ = window && window->duration ? window->start + *window->duration : kNever;
  dirty_.Record(AgentChange::kCapacity, agent);
}

void AgentTable::SetUsable(Agent& agent, bool is_usable) {
  agent.is_usable_ = is_usable;
  dirty_.Record(AgentChange::kCapacity, agent);
}

void AgentTable::SetTotal(Agent& agent, Resources total, const Resources& removed,
                          const Resources& added) {
  agent.total_ = std::move(total);
  if (removed.Has(Kind::kReserved) || added.Has(Kind::kReserved)) ++totals_version_;
  if (!added.empty()) {
    SumScalars(agent.total_, Kind::kHasMetadata).ForEach([&](NameIndex name, Amount amount) {
      if (amount <= max_total_[name]) return;
      max_total_.At(name) = amount;
      ++totals_version_;
    });
  }
  const auto is_device = [&](const Resource& resource) {
    return std::ranges::find(options_.devices, resource.kind->name->key()) !=
           options_.devices.end();
  };
  if (std::ranges::any_of(added, is_device) || std::ranges::any_of(removed, is_device)) {
    agent.devices_.SetTotal(agent.total_, options_.devices);
  }
  agent.has_gpus_ =
      HasGpus(added) || (agent.has_gpus_ && (!HasGpus(removed) || HasGpus(agent.total_)));
  dirty_.Record(AgentChange::kCapacity, agent);
}

void AgentTable::AddBlockingAllocation(Agent& agent, int sign) {
  const bool was_held = agent.is_held();
  agent.blocking_count_ += sign;
  if (agent.is_held() != was_held) held_count_ += sign;
  dirty_.Record(AgentChange::kTentativeFree, agent);
}

RefPtr<AgentClass> AgentTable::InternClass(std::string region, std::string zone,
                                           Attributes attributes, std::vector<Taint> taints) {
  std::string key;
  AppendToKey(key, region, zone, taints.size());
  for (const Taint& taint : taints)
    AppendToKey(key, taint.key, taint.value, static_cast<uint64_t>(taint.effect));
  for (const auto& [name, value] : attributes) AppendToKey(key, name, value);
  return classes_.GetOrCreate(key, std::move(region), std::move(zone), std::move(attributes),
                              std::move(taints));
}

}  // namespace allot
