#include "allocator/events/placement_validation.h"

#include <absl/strings/str_join.h>

#include "base/status.h"

namespace allot {
namespace {

absl::Status MergeLevel(const Options& options, const std::string& name,
                        std::optional<size_t>& level) {
  if (name.empty()) return absl::OkStatus();
  const auto found = std::ranges::find(options.topology, name);
  if (found == options.topology.end()) {
    return FailedPreconditionError("the level ", Quoted(name),
                                   " is not in the `topology` option, which is ",
                                   Quoted(absl::StrJoin(options.topology, ",")));
  }
  const size_t index = found - options.topology.begin();
  if (level.value_or(index) != index) {
    return FailedPreconditionError("the level ", Quoted(name),
                                   " differs from the gang's, which is ",
                                   Quoted(options.topology[level.value_or(index)]));
  }
  level = index;
  return absl::OkStatus();
}

absl::Status CheckDeviceIndexes(const DeviceAssignment& devices, const DevicePool& pool,
                                Amount amount) {
  std::vector<uint32_t> indexes = devices.indexes;
  std::ranges::sort(indexes);
  if (std::ranges::adjacent_find(indexes) != indexes.end()) {
    return InvalidArgumentError("an index of ", Quoted(devices.name), " is given twice");
  }
  if (!indexes.empty() && indexes.back() >= pool.size()) {
    return FailedPreconditionError("the agent has no device ", indexes.back(), " of ",
                                   Quoted(devices.name), ": its indexes are 0 to ",
                                   pool.size() - 1);
  }
  if (std::ssize(indexes) > (amount + kUnit - 1) / kUnit) {
    return InvalidArgumentError("the task has ", FormatAmount(amount), " of ", Quoted(devices.name),
                                ", which is too little for ", indexes.size(), " devices");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<GangTopology>> ResolveTopology(const ClusterState& state,
                                                              const Gang* gang,
                                                              const PlacementRules* rules) {
  if (rules == nullptr || (rules->required_topology.empty() && rules->preferred_topology.empty()))
    return nullptr;
  auto topology = std::make_unique<GangTopology>();
  if (gang != nullptr && gang->topology) *topology = *gang->topology;
  ALLOT_RETURN_IF_ERROR(
      MergeLevel(state.options, rules->required_topology, topology->required_level));
  ALLOT_RETURN_IF_ERROR(
      MergeLevel(state.options, rules->preferred_topology, topology->preferred_level));
  if (const std::optional<size_t> level = topology->required_level)
    topology->domains = &state.rules.GetLevel(*level);
  return topology;
}

absl::StatusOr<RefPtr<const DeviceShares>> ResolveDevices(const Agent& agent,
                                                          const RestoredTask& spec) {
  DeviceShares shares;
  absl::Status status;
  agent.devices().ForEachPool([&](DeviceType type, NameIndex name, const DevicePool& pool) {
    const std::string& type_name = agent.devices().GetTypeName(type);
    const auto devices = std::ranges::find(spec.devices, type_name, &DeviceAssignment::name);
    if (devices == spec.devices.end()) return;
    if (std::ranges::count(spec.devices, type_name, &DeviceAssignment::name) > 1) {
      status.Update(InvalidArgumentError("the devices of ", Quoted(type_name), " are given twice"));
    }
    status.Update(CheckDeviceIndexes(*devices, pool, SumNamedScalars(spec.resources, name)));
    for (const uint32_t index : devices->indexes) shares.items.push_back({type, index});
  });
  if (!status.ok()) return status;
  return ShareDevices(std::move(shares));
}

absl::StatusOr<Resources> ResolvePorts(const Agent& agent, const RestoredTask& spec,
                                       const TaskRules* rules, const RolePath& role) {
  const auto is_ports = [](const Resource& resource) {
    return resource.kind->name->key() == kPortsName;
  };
  if (rules == nullptr || rules->ports.empty() || std::ranges::any_of(spec.resources, is_ports))
    return spec.resources;
  std::optional<Resources> ports = SelectPorts(agent.free(), rules->ports, &role);
  if (!ports) ports = SelectPorts(agent.total(), rules->ports, &role);
  if (!ports)
    return FailedPreconditionError("the agent ", Quoted(agent.id), " lacks the task's ports");
  return spec.resources + *ports;
}

}  // namespace allot
