// Builds the services of an allocator, and forwards each public method to one of them.
#include <allot/allocator.h>

#include "allocator/cycle/allocation_cycle.h"
#include "allocator/events/agent_events.h"
#include "allocator/events/framework_events.h"
#include "allocator/events/offer_events.h"
#include "allocator/events/quota_events.h"
#include "allocator/events/resize_events.h"
#include "allocator/events/task_events.h"
#include "allocator/queries/audit.h"
#include "allocator/queries/explainer.h"
#include "allocator/queries/reports.h"

namespace allot {

// Each field refers only to those above it.
struct Allocator::Impl {
  explicit Impl(const Options& options) : state(options) {}

  ClusterState state;
  Accounting accounting{state};
  Stores stores{state, accounting.usage};
  Placers placers{state, accounting};
  HoldServices holds{state, accounting, stores, placers};
  AllocationCycle cycle{state, accounting, stores, placers, holds};
  AgentEvents agents{state, accounting.usage, stores};
  FrameworkEvents frameworks{state, stores};
  QuotaEvents quota{state, accounting, stores};
  OfferEvents offers{state, accounting.usage, stores};
  TaskEvents tasks{state, stores};
  ResizeEvents resizes{state, accounting, stores};
  Explainer explainer{state, accounting, stores, placers, holds};
  Reporter reporter{state, stores};
};

absl::StatusOr<Allocator> Allocator::Create(const Options& options) {
  ALLOT_RETURN_IF_ERROR(CheckOptions(options));
  return Allocator(std::make_unique<Impl>(options));
}

Allocator::Allocator(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Allocator::Allocator(Allocator&& other) noexcept = default;
Allocator& Allocator::operator=(Allocator&& other) noexcept = default;
Allocator::~Allocator() = default;

Catalog& Allocator::catalog() { return impl_->state.catalog; }
const Options& Allocator::options() const { return impl_->state.options; }

void Allocator::AdvanceTo(Time now) {
  now = std::clamp(now, impl_->state.now, limits::kMaxTime);
  impl_->holds.budget.ChargeUntil(now);
  impl_->state.now = now;
  impl_->stores.Expire();
}
Time Allocator::now() const { return impl_->state.now; }
std::optional<Time> Allocator::NextDeadline() const {
  const Time deadline =
      std::min(impl_->stores.GetNextDeadline(), impl_->holds.budget.next_deadline());
  return deadline == kNever ? std::nullopt : std::optional(deadline);
}
bool Allocator::WantsRun() const { return impl_->state.dirty.IsRunNeeded(); }
void Allocator::Run() { impl_->cycle.Run(); }
Effects Allocator::TakeEffects() { return std::exchange(impl_->stores.effects, {}); }
bool Allocator::HasEffects() const { return !impl_->stores.effects.empty(); }

absl::Status Allocator::AddAgent(AgentSpec agent) { return impl_->agents.Add(std::move(agent)); }
absl::Status Allocator::UpdateAgent(absl::string_view id, AgentUpdate update) {
  return impl_->agents.Update(id, std::move(update));
}
absl::Status Allocator::GrowAgent(absl::string_view id, const Resources& added) {
  return impl_->agents.Grow(id, added);
}
absl::Status Allocator::SetAgentActive(absl::string_view id, bool active) {
  return impl_->agents.SetActive(id, active);
}
absl::Status Allocator::RemoveAgent(absl::string_view id) { return impl_->agents.Remove(id); }
absl::Status Allocator::SetWhitelist(const std::optional<std::vector<std::string>>& hostnames) {
  return impl_->agents.SetWhitelist(hostnames);
}
absl::Status Allocator::SetMaintenance(absl::string_view agent,
                                       std::optional<Unavailability> when) {
  return impl_->agents.SetMaintenance(agent, when);
}
absl::Status Allocator::Operate(absl::string_view agent, std::span<const Step> steps) {
  return impl_->agents.Operate(agent, steps);
}

absl::Status Allocator::AddFramework(const FrameworkSpec& framework, bool active) {
  return impl_->frameworks.Add(framework, active);
}
absl::Status Allocator::UpdateFramework(const FrameworkSpec& framework) {
  return impl_->frameworks.Update(framework);
}
absl::Status Allocator::SetFrameworkActive(absl::string_view id, bool active) {
  return impl_->frameworks.SetActive(id, active);
}
absl::Status Allocator::RemoveFramework(absl::string_view id) {
  return impl_->frameworks.Remove(id);
}
absl::Status Allocator::Suppress(absl::string_view framework, std::span<const std::string> roles) {
  return impl_->frameworks.SetSuppressed(framework, roles, true);
}
absl::Status Allocator::Revive(absl::string_view framework, std::span<const std::string> roles) {
  return impl_->frameworks.SetSuppressed(framework, roles, false);
}

absl::Status Allocator::SetWeight(absl::string_view role, double weight) {
  return impl_->quota.SetWeight(role, weight);
}
absl::Status Allocator::SetQuota(absl::string_view role, const Quota& quota) {
  return impl_->quota.SetQuota(role, quota);
}
absl::Status Allocator::SetTenantLimit(absl::string_view role, const TenantId& tenant,
                                       const Quantities& limits) {
  return impl_->quota.SetTenantLimit(role, tenant, limits);
}

absl::Status Allocator::Decline(std::span<const OfferId> offers, Duration refuse) {
  return impl_->offers.Decline(offers, refuse);
}
absl::Status Allocator::Accept(std::span<const OfferId> offers, std::span<const Step> steps,
                               Duration refuse) {
  return impl_->offers.Accept(offers, steps, refuse);
}
void Allocator::Prefetch(OfferId offer) { impl_->stores.offers.Prefetch(offer); }
absl::Status Allocator::AnswerInverseOffer(absl::string_view framework, absl::string_view agent,
                                           bool accept, Duration refuse) {
  return impl_->offers.AnswerInverseOffer(framework, agent, accept, refuse);
}

absl::Status Allocator::Ask(const AskSpec& ask) { return impl_->tasks.Ask(ask); }
absl::Status Allocator::Restore(const RestoredTask& task) { return impl_->tasks.Restore(task); }
absl::Status Allocator::Resize(absl::string_view framework, absl::string_view task,
                               const Quantities& size, bool force) {
  return impl_->resizes.Resize(framework, task, size, force);
}
absl::Status Allocator::UpdateTask(absl::string_view framework, absl::string_view task,
                                   const TaskUpdate& update) {
  return impl_->tasks.Update(framework, task, update);
}
absl::Status Allocator::RefuseEviction(absl::string_view framework, absl::string_view task) {
  return impl_->tasks.RefuseEviction(framework, task);
}
absl::Status Allocator::Requeue(absl::string_view framework, absl::string_view task) {
  return impl_->tasks.Requeue(framework, task);
}
absl::Status Allocator::Finish(absl::string_view framework, absl::string_view task) {
  return impl_->tasks.Finish(framework, task);
}
absl::Status Allocator::RecordFinishedTask(const FinishedTask& task) {
  return impl_->tasks.RecordFinished(task);
}

absl::StatusOr<std::vector<Reason>> Allocator::Explain(absl::string_view framework,
                                                       absl::string_view task) {
  return impl_->explainer.Explain(framework, task);
}
Report Allocator::Describe() const { return impl_->reporter.Describe(); }
Report Allocator::TakeChanges() {
  return impl_->reporter.TakeReportDelta(impl_->state.report_delta);
}
size_t Allocator::agent_count() const { return impl_->state.agents.size(); }
std::optional<AgentReport> Allocator::DescribeAgent(absl::string_view id) const {
  return impl_->reporter.DescribeAgent(id);
}
std::vector<AgentReport> Allocator::ListAgents(absl::string_view after, size_t limit) const {
  return impl_->reporter.ListAgents(after, limit);
}
std::vector<TaskReport> Allocator::ListTasks(const TaskQuery& query) const {
  return impl_->reporter.ListTasks(query);
}
std::vector<InverseOfferStatus> Allocator::InverseOfferStatuses() const {
  return impl_->stores.maintenance.ListStatuses();
}
absl::Status Allocator::Audit() const {
  ALLOT_RETURN_IF_ERROR(CheckTotals(impl_->state, impl_->accounting.quota_tree, impl_->stores));
  ALLOT_RETURN_IF_ERROR(CheckPlacementState(impl_->state));
  return CheckCaches(impl_->state, impl_->accounting, impl_->stores, impl_->placers.single);
}

}  // namespace allot
