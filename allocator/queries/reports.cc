#include "allocator/queries/reports.h"

namespace allot {
namespace {

RoleReport MakeReport(const Role& role, const Catalog& catalog) {
  ResourceVector consumed;
  for (NameIndex name = 0; name < role.current_usage.consumed.size(); ++name) {
    consumed.At(name) = role.GetActualUsage(name);
  }
  return {.role = role.path->key(),
          .weight = role.weight,
          .quota = {ToQuantities(role.guarantees), ToQuantities(role.limits), role.lend},
          .held = ToQuantities(role.allocated, catalog),
          .reserved = ToQuantities(role.reserved, catalog),
          .pending = ToQuantities(role.pending, catalog),
          .consumed = ToQuantities(consumed, catalog),
          .filters = role.filter_count,
          .waits = role.waits};
}

TenantReport MakeReport(const Tenant& tenant, const Catalog& catalog) {
  return {tenant.id, ToQuantities(tenant.allocated, catalog),
          ToQuantities(tenant.pending, catalog)};
}

FrameworkReport MakeReport(const Framework& framework, const Catalog& catalog) {
  FrameworkReport report{.id = framework.id,
                         .active = framework.is_active(),
                         .held = ToQuantities(framework.allocated, catalog),
                         .pending = ToQuantities(framework.pending, catalog)};
  for (const RefPtr<Tenant>& tenant : framework.tenants) {
    (tenant->id.type == TenantId::Type::kUser ? report.user : report.group) = tenant->id.name;
  }
  for (const auto& [role, membership] : framework.memberships) {
    if (membership->is_subscribed()) report.roles.push_back(role);
    if (membership->is_suppressed()) report.suppressed.push_back(role);
  }
  return report;
}

std::vector<DeviceReport> MakeDeviceReports(const Agent& agent) {
  std::vector<DeviceReport> reports;
  agent.devices().ForEachPool([&](DeviceType type, NameIndex, const DevicePool& pool) {
    DeviceReport& report = reports.emplace_back(DeviceReport{agent.devices().GetTypeName(type)});
    for (uint32_t index = 0; index < pool.size(); ++index)
      report.free.push_back(std::max<Amount>(pool.GetFree(index), 0));
  });
  return reports;
}

void SortReport(Report& report) {
  std::ranges::sort(report.roles, {}, &RoleReport::role);
  std::ranges::sort(report.tenants, {}, &TenantReport::tenant);
  std::ranges::sort(report.frameworks, {}, &FrameworkReport::id);
}

// A record stays in the list until it is read, so the first call reports every record.
template <class List, class Reports, class Ids>
void DrainChanges(List& list, const Catalog& catalog, Reports& reports, Ids& removed) {
  list.has_reader = true;
  while (!list.changed.empty()) reports.push_back(MakeReport(list.changed.Pop(), catalog));
  removed.assign(list.removed.begin(), list.removed.end());
  list.removed.clear();
}

// Keeps the first `limit` records whose ids follow `after`, sorted by id.
template <class T>
void KeepPage(std::vector<const T*>& records, absl::string_view after, size_t limit) {
  std::erase_if(records, [&](const T* record) { return record->id <= after; });
  const auto end = records.begin() + static_cast<ptrdiff_t>(std::min(limit, records.size()));
  std::ranges::partial_sort(records, end, {}, &T::id);
  records.erase(end, records.end());
}

}  // namespace

ResourceVector Reporter::SumHeldIdle() const {
  absl::flat_hash_set<const Agent*> agents;
  for (const AskGroup* hold : stores_.nominations.holds()) {
    for (const Assignment& assignment : hold->nomination->assignments)
      agents.insert(assignment.agent);
  }
  if (const BackfillReservation* reservation = stores_.reservations.get();
      reservation != nullptr && !reservation->blocked_demand.IsZero()) {
    for (const auto& [slot, asks] : reservation->witness) {
      if (const Agent* agent = state_.agents.At(slot)) agents.insert(agent);
    }
  }
  ResourceVector idle;
  for (const Agent* agent : agents)
    idle.Add(SumScalars(GetFreeIgnoringNominations(*agent), kExemptFromQuota));
  return idle;
}

ClusterReport Reporter::DescribeCluster() const {
  return {.total = ToQuantities(state_.sorter.total(), state_.catalog),
          .held = ToQuantities(state_.root().allocated, state_.catalog),
          .pending = ToQuantities(state_.root().pending, state_.catalog),
          .agents = state_.agents.size(),
          .frameworks = state_.frameworks.all().size(),
          .offers = stores_.offers.size(),
          .tasks = stores_.tasks.running_count(),
          .asks = stores_.pending.size(),
          .filters = stores_.filters.size(),
          .loans = stores_.tasks.loan_count(),
          .victims = stores_.evictions.victims().size(),
          .evictions = stores_.tasks.eviction_count(),
          .held_agents = state_.agents.held_count(),
          .held_idle = ToQuantities(SumHeldIdle(), state_.catalog)};
}

AgentReport Reporter::MakeAgentReport(const Agent& agent) const {
  const AgentClass& agent_class = *agent.properties().agent_class;
  return {.agent = {agent.id, agent.total(), agent.properties().hostname, agent_class.region,
                    agent_class.zone, agent_class.attributes, agent_class.taints},
          .free = agent.free(),
          .usable = agent.is_usable(),
          .held = agent.is_held(),
          .maintenance = stores_.maintenance.GetSchedule(agent),
          .devices = MakeDeviceReports(agent)};
}

TaskReport Reporter::MakeTaskReport(const Task& task) const {
  const ResourceVector size =
      task.is_waiting() ? task.request().vector : SumScalars(task.resources);
  const BackfillReservation* reservation = stores_.reservations.get();
  const bool is_reserved = reservation != nullptr && reservation->group == task.group &&
                           (task.group->is_atomic || &task.group->head() == &task);
  return {
      .task = DescribeTask(task, state_.now),
      .size = ToQuantities(size, state_.catalog),
      .victim = task.is_victim,
      .submit_time = task.submit_time,
      .start_time = task.is_waiting() ? std::nullopt : std::optional(task.start_time),
      .expected_start_time = is_reserved ? std::optional(reservation->start_time) : std::nullopt};
}

Report Reporter::Describe() const {
  const Catalog& catalog = state_.catalog;
  Report report{.cluster = DescribeCluster()};
  for (const Role* role : state_.roles.ListRoles()) {
    report.roles.push_back(MakeReport(*role, catalog));
  }
  for (const Tenant* tenant : state_.frameworks.tenants().All()) {
    if (!tenant->frameworks.empty()) report.tenants.push_back(MakeReport(*tenant, catalog));
  }
  for (const auto& framework : state_.frameworks.all()) {
    report.frameworks.push_back(MakeReport(*framework, catalog));
  }
  SortReport(report);
  return report;
}

Report Reporter::TakeReportDelta(ReportDelta& delta) const {
  Report report{.cluster = DescribeCluster()};
  DrainChanges(delta.roles, state_.catalog, report.roles, report.removed_roles);
  DrainChanges(delta.tenants, state_.catalog, report.tenants, report.removed_tenants);
  DrainChanges(delta.frameworks, state_.catalog, report.frameworks, report.removed_frameworks);
  SortReport(report);
  return report;
}

std::optional<AgentReport> Reporter::DescribeAgent(absl::string_view id) const {
  const Agent* agent = state_.agents.Find(id);
  if (agent == nullptr) return std::nullopt;
  return MakeAgentReport(*agent);
}

std::vector<AgentReport> Reporter::ListAgents(absl::string_view after, size_t limit) const {
  std::vector<const Agent*> agents;
  state_.agents.ForEach([&](const Agent& agent) { agents.push_back(&agent); });
  KeepPage(agents, after, limit);
  std::vector<AgentReport> page;
  page.reserve(agents.size());
  for (const Agent* agent : agents) page.push_back(MakeAgentReport(*agent));
  return page;
}

std::vector<TaskReport> Reporter::ListTasks(const TaskQuery& query) const {
  const auto& [after_framework, after_task] = query.after;
  std::vector<const Framework*> frameworks;
  for (const auto& framework : state_.frameworks.all()) {
    if ((query.framework.empty() || framework->id == query.framework) &&
        framework->id >= after_framework && !(query.waiting_only && framework->pending.IsZero())) {
      frameworks.push_back(framework.get());
    }
  }
  std::ranges::sort(frameworks, {}, &Framework::id);
  std::vector<TaskReport> page;
  for (const Framework* framework : frameworks) {
    if (page.size() >= query.limit) break;
    std::vector<const Task*> tasks;
    for (const auto& task : framework->tasks) {
      if (task->is_waiting() || !query.waiting_only) tasks.push_back(task.get());
    }
    KeepPage(tasks, framework->id == after_framework ? after_task : "", query.limit - page.size());
    for (const Task* task : tasks) page.push_back(MakeTaskReport(*task));
  }
  return page;
}

double DominantShare(const Quantities& held, const Quantities& total,
                     const std::vector<std::string>& exclude) {
  double share = 0;
  for (const auto& [name, amount] : held) {
    const auto capacity = std::ranges::lower_bound(total, name, {}, &Quantity::name);
    if (capacity != total.end() && capacity->name == name && capacity->amount > 0 &&
        std::ranges::find(exclude, name) == exclude.end()) {
      share = std::max(share, static_cast<double>(amount) / static_cast<double>(capacity->amount));
    }
  }
  return share;
}

}  // namespace allot
