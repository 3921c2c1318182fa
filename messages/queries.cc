#include "messages/queries.h"

#include <allot/translate.h>

#include <algorithm>

#include "base/status.h"
#include "messages/effect_messages.h"
#include "messages/numbers.h"
#include "messages/placement_messages.h"

namespace allot {
namespace {

using google::protobuf::RepeatedPtrField;

size_t GetPageSize(uint32_t limit) { return limit == 0 ? TaskQuery().limit : limit; }

void WriteStrings(const std::vector<std::string>& strings, RepeatedPtrField<std::string>& field) {
  field.Assign(strings.begin(), strings.end());
}

template <class Usage, class Message>
void WriteUsage(const Usage& usage, Message& message) {
  ToMessages(usage.held, *message.mutable_held());
  ToMessages(usage.pending, *message.mutable_pending());
}

void WriteTenant(const TenantId& tenant, v1::Tenant& message) {
  if (tenant.type == TenantId::Type::kUser) {
    message.set_user(tenant.name);
  } else {
    message.set_group(tenant.name);
  }
}

void WriteCluster(const ClusterReport& cluster, v1::ClusterReport& message) {
  ToMessages(cluster.total, *message.mutable_total());
  WriteUsage(cluster, message);
  message.set_agents(cluster.agents);
  message.set_frameworks(cluster.frameworks);
  message.set_offers(cluster.offers);
  message.set_tasks(cluster.tasks);
  message.set_asks(cluster.asks);
  message.set_filters(cluster.filters);
  message.set_loans(cluster.loans);
  message.set_victims(cluster.victims);
  message.set_evictions(cluster.evictions);
  message.set_held_agents(cluster.held_agents);
  ToMessages(cluster.held_idle, *message.mutable_held_idle());
}

void WriteWaits(const WaitHistogram& waits, v1::WaitHistogram& message) {
  for (const Duration bound : WaitHistogram::kUpperBounds) {
    message.add_upper_bound_seconds(ToSeconds(bound));
  }
  message.mutable_counts()->Assign(waits.counts.begin(), waits.counts.end());
  message.set_sum_seconds(ToSeconds(waits.sum));
}

void WriteRole(const RoleReport& role, v1::RoleReport& message) {
  message.set_role(role.role);
  message.set_weight(role.weight);
  ToMessages(role.quota.guarantees, *message.mutable_guarantees());
  ToMessages(role.quota.limits, *message.mutable_limits());
  message.set_lend(role.quota.lend);
  WriteUsage(role, message);
  ToMessages(role.reserved, *message.mutable_reserved());
  ToMessages(role.consumed, *message.mutable_consumed());
  message.set_filters(role.filters);
  if (std::ranges::max(role.waits.counts) > 0) WriteWaits(role.waits, *message.mutable_waits());
}

void WriteFramework(const FrameworkReport& framework, v1::FrameworkReport& message) {
  message.set_id(framework.id);
  message.set_user(framework.user);
  message.set_group(framework.group);
  message.set_active(framework.active);
  WriteStrings(framework.roles, *message.mutable_roles());
  WriteStrings(framework.suppressed, *message.mutable_suppressed());
  WriteUsage(framework, message);
}

void WriteAgent(const AgentSpec& agent, v1::AddAgent& message) {
  message.set_agent(agent.id);
  ToMessages(agent.resources, *message.mutable_resources());
  message.set_hostname(agent.hostname);
  message.set_region(agent.region);
  message.set_zone(agent.zone);
  WriteAttributes(agent.attributes, *message.mutable_attributes());
  for (const Taint& taint : agent.taints) WriteTaint(taint, *message.add_taints());
}

}  // namespace

void ToMessage(const Report& report, const Options& options, v1::Report& message) {
  WriteCluster(report.cluster, *message.mutable_cluster());
  WriteStrings(options.exclude, *message.mutable_cluster()->mutable_exclude());
  for (const RoleReport& role : report.roles) {
    v1::RoleReport& written = *message.add_roles();
    WriteRole(role, written);
    written.set_share(DominantShare(role.held, report.cluster.total, options.exclude));
  }
  for (const TenantReport& tenant : report.tenants) {
    v1::TenantReport& written = *message.add_tenants();
    WriteTenant(tenant.tenant, *written.mutable_tenant());
    WriteUsage(tenant, written);
  }
  for (const FrameworkReport& framework : report.frameworks) {
    WriteFramework(framework, *message.add_frameworks());
  }
  WriteStrings(report.removed_roles, *message.mutable_removed_roles());
  for (const TenantId& tenant : report.removed_tenants) {
    WriteTenant(tenant, *message.add_removed_tenants());
  }
  WriteStrings(report.removed_frameworks, *message.mutable_removed_frameworks());
}

absl::Status AnswerQuery(const v1::Explain& query, Allocator& allocator, v1::Answer& answer) {
  ALLOT_ASSIGN_OR_RETURN(reasons, allocator.Explain(query.framework(), query.task()));
  v1::Explanation& explanation = *answer.mutable_explanation();
  explanation.set_framework(query.framework());
  explanation.set_task(query.task());
  for (const Reason& reason : reasons) {
    v1::Explanation::Reason& message = *explanation.add_reasons();
    message.set_code(reason.code);
    WriteAttributes(reason.details, *message.mutable_details());
    message.set_sentence(reason.sentence);
  }
  return absl::OkStatus();
}

absl::Status AnswerQuery(const v1::Describe& /*query*/, const Allocator& allocator,
                         v1::Answer& answer) {
  ToMessage(allocator.Describe(), allocator.options(), *answer.mutable_report());
  return absl::OkStatus();
}

absl::Status AnswerQuery(const v1::ListAgents& query, const Allocator& allocator,
                         v1::Answer& answer) {
  v1::AgentPage& page = *answer.mutable_agents();
  std::vector<AgentReport> agents;
  if (query.agent().empty()) {
    agents = allocator.ListAgents(query.after(), GetPageSize(query.limit()));
  } else if (std::optional<AgentReport> agent = allocator.DescribeAgent(query.agent())) {
    agents.push_back(*std::move(agent));
  }
  for (const AgentReport& agent : agents) {
    v1::AgentPage::Entry& entry = *page.add_agents();
    WriteAgent(agent.agent, *entry.mutable_agent());
    ToMessages(agent.free, *entry.mutable_free());
    entry.set_usable(agent.usable);
    entry.set_held(agent.held);
    if (agent.maintenance) ToMessage(*agent.maintenance, *entry.mutable_maintenance());
    for (const DeviceReport& devices : agent.devices) {
      v1::AgentPage::Devices& message = *entry.add_devices();
      message.set_name(devices.name);
      for (const Amount free : devices.free) message.add_free(ToDouble(free));
    }
  }
  return absl::OkStatus();
}

absl::Status AnswerQuery(const v1::ListTasks& query, const Allocator& allocator,
                         v1::Answer& answer) {
  v1::TaskPage& page = *answer.mutable_tasks();
  const TaskQuery task_query{.framework = query.framework(),
                             .waiting_only = query.waiting_only(),
                             .after = {query.after_framework(), query.after_task()},
                             .limit = GetPageSize(query.limit())};
  for (const TaskReport& task : allocator.ListTasks(task_query)) {
    v1::TaskPage::Entry& entry = *page.add_tasks();
    ToMessage(task.task, *entry.mutable_task());
    ToMessages(task.task.resources, *entry.mutable_task()->mutable_resources());
    ToMessages(task.size, *entry.mutable_size());
    entry.set_victim(task.victim);
    entry.set_submit_seconds(ToSeconds(task.submit_time));
    if (task.start_time) entry.set_start_seconds(ToSeconds(*task.start_time));
    if (task.expected_start_time) {
      entry.set_expected_start_seconds(ToSeconds(*task.expected_start_time));
    }
  }
  page.set_now_seconds(ToSeconds(allocator.now()));
  return absl::OkStatus();
}

absl::Status AnswerQuery(const v1::ListInverseOffers& /*query*/, const Allocator& allocator,
                         v1::Answer& answer) {
  using Statuses = v1::InverseOfferStatuses;
  static_assert(static_cast<int>(InverseOfferStatus::Answer::kDeclined) == Statuses::DECLINED);
  Statuses& statuses = *answer.mutable_inverse_offers();
  for (const InverseOfferStatus& status : allocator.InverseOfferStatuses()) {
    Statuses::Entry& entry = *statuses.add_statuses();
    entry.set_framework(status.framework);
    entry.set_agent(status.agent);
    entry.set_answer(static_cast<Statuses::Answer>(status.answer));
  }
  return absl::OkStatus();
}

}  // namespace allot
