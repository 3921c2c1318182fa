#include "simulator/cluster_setup.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "base/status.h"
#include "messages/event_applier.h"
#include "simulator/results.h"

namespace allot::simulator {
namespace {

// `name` as one segment of a role, with each byte that a segment cannot have written as %XX.
std::string EscapeSegment(const std::string& name) {
  if (name != "*" && name.find('/') == std::string::npos && CheckRole(name).ok()) return name;
  std::string escaped;
  for (const char byte : name) {
    const bool is_safe = absl::ascii_isalnum(byte) || byte == '_';
    escaped +=
        is_safe ? std::string(1, byte) : absl::StrFormat("%%%02X", static_cast<uint8_t>(byte));
  }
  return escaped;
}

std::string EscapePath(const std::string& name) {
  return name != "*" && CheckRole(name).ok() ? name : EscapeSegment(name);
}

absl::Status AddTraceAgents(const Trace& trace, Allocator& allocator) {
  if (trace.agents.empty()) {
    return FailedPreconditionError(
        "the trace does not describe its cluster: give a --config with `agent add` lines");
  }
  for (const TraceAgent& agent : trace.agents) {
    ALLOT_ASSIGN_OR_RETURN(resources, allocator.catalog().Parse(FormatQuantities(agent.size)));
    ALLOT_RETURN_IF_ERROR(allocator.AddAgent(
        {.id = agent.id, .resources = resources, .attributes = agent.attributes}));
  }
  return absl::OkStatus();
}

// The number of agents of `agent_size` that `size` must be spread over, or 0 if they lack a name.
Amount CountAgentsNeeded(const Quantities& size, const Quantities& agent_size) {
  Amount count = 1;
  for (const auto& [name, amount] : size) {
    const Amount capacity = GetAmount(agent_size, name);
    if (capacity == 0) return 0;
    count = std::max(count, (amount + capacity - 1) / capacity);
  }
  return count;
}

std::vector<Quantities> ListDistinctAgentSizes(const Allocator& allocator) {
  absl::btree_map<std::string, Quantities> sizes;
  for (const AgentReport& report : allocator.ListAgents({}, SIZE_MAX)) {
    absl::btree_map<std::string, Amount> amounts;
    for (const Resource& resource : report.agent.resources) {
      if (resource.kind->scalar()) amounts[resource.kind->name->key()] += resource.amount;
    }
    Quantities size;
    for (const auto& [name, amount] : amounts) size.push_back({name, amount});
    sizes.try_emplace(FormatQuantities(size), size);
  }
  std::vector<Quantities> list;
  for (auto& [text, size] : sizes) list.push_back(std::move(size));
  return list;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> MapOwnersToRoles(const Trace& trace,
                                                          const std::string& pattern) {
  std::vector<std::string> roles;
  for (const JobOwner& owner : trace.owners) {
    roles.push_back(absl::StrReplaceAll(pattern, {{"{user}", EscapeSegment(owner.user)},
                                                  {"{account}", EscapePath(owner.account)}}));
    if (const absl::Status status = CheckRole(roles.back()); !status.ok()) {
      return InvalidArgumentError("--role takes a path with {user} or {account}: ",
                                  status.message());
    }
  }
  return roles;
}

std::vector<std::string> MapOwnersToFrameworks(const Trace& trace,
                                               const std::vector<std::string>& roles) {
  absl::flat_hash_map<std::pair<absl::string_view, absl::string_view>, size_t> first_indexes;
  std::vector<std::string> frameworks;
  for (size_t index = 0; index < roles.size(); ++index) {
    const auto entry = first_indexes.try_emplace({roles[index], trace.owners[index].user}, index);
    frameworks.push_back(absl::StrCat("simulated-", entry.first->second));
  }
  return frameworks;
}

absl::StatusOr<Allocator> CreateAllocator(const Trace& trace, const std::vector<std::string>& roles,
                                          const Config& config) {
  ALLOT_ASSIGN_OR_RETURN(allocator, Allocator::Create(config.scenario.options.value_or(Options())));
  const auto& events = config.scenario.request->events();
  if (std::ranges::none_of(events, &v1::Event::has_add_agent))
    ALLOT_RETURN_IF_ERROR(AddTraceAgents(trace, allocator));
  EventApplier applier(allocator);
  for (int index = 0; index < events.size(); ++index) {
    const v1::Event& event = events[index];
    const absl::Status status =
        event.has_add_framework()
            ? InvalidArgumentError("frameworks come from the trace, not from a config")
            : applier.Apply(event);
    if (!status.ok())
      return MakeError(status.code(), config.name, ":", config.scenario.lines[index], ": ",
                       status.message());
  }
  const std::vector<std::string> frameworks = MapOwnersToFrameworks(trace, roles);
  absl::flat_hash_set<absl::string_view> added_frameworks;
  for (size_t index = 0; index < roles.size(); ++index) {
    if (!added_frameworks.insert(frameworks[index]).second) continue;
    const JobOwner& owner = trace.owners[index];
    ALLOT_RETURN_IF_ERROR(
        allocator.AddFramework({.id = frameworks[index],
                                .roles = {{.role = roles[index], .suppressed = true}},
                                .user = EscapeSegment(owner.user),
                                .group = EscapeSegment(owner.account),
                                .can = {.preemptible = true}}));
  }
  return std::move(allocator);
}

std::vector<AskTemplate> MakeAskTemplates(const Trace& trace, const Allocator& allocator) {
  const Quantities total = allocator.Describe().cluster.total;
  const std::vector<Quantities> agent_sizes = ListDistinctAgentSizes(allocator);
  std::vector<AskTemplate> templates;
  for (const JobShape& shape : trace.shapes) {
    AskTemplate& ask = templates.emplace_back(AskTemplate{shape.size});
    if (GetAmount(total, "mem") == 0)
      std::erase_if(ask.member_size, [](const Quantity& item) { return item.name == "mem"; });
    if (ask.member_size.empty() || CountAgentsNeeded(ask.member_size, total) != 1) continue;
    Amount count = limits::kMaxAskCount + 1;
    for (const Quantities& agent_size : agent_sizes) {
      if (const Amount needed = CountAgentsNeeded(ask.member_size, agent_size); needed > 0)
        count = std::min(count, needed);
    }
    if (count > limits::kMaxAskCount) continue;
    if (allocator.agent_count() > 1) count = std::max<Amount>(count, shape.node_count);
    // Devices cannot be split.
    const Amount gpus = GetAmount(ask.member_size, "gpus");
    while (gpus > count * kUnit && gpus % (count * kUnit) != 0 && count < limits::kMaxAskCount)
      ++count;
    ask.member_count = static_cast<uint32_t>(count);
    for (Quantity& item : ask.member_size) item.amount = std::max<Amount>(item.amount / count, 1);
    if (!shape.gpu_models.empty() && allocator.agent_count() > 1) {
      ask.rules = std::make_shared<PlacementRules>(PlacementRules{
          .where = {
              {{.key = "model", .test = Constraint::Test::kIn, .values = shape.gpu_models}}}});
    }
  }
  return templates;
}

}  // namespace allot::simulator
