#include "messages/event_applier.h"

#include "base/prefetch.h"
#include "base/status.h"
#include "messages/numbers.h"
#include "messages/placement_messages.h"

namespace allot {
namespace {

using google::protobuf::RepeatedPtrField;

// An arena allocates an event's submessages directly after it.
constexpr size_t kTypicalEventBytes = 512;

std::vector<std::string> ReadStrings(const RepeatedPtrField<std::string>& strings) {
  return {strings.begin(), strings.end()};
}

absl::StatusOr<Subscription> ReadSubscription(const v1::Subscription& message) {
  Subscription subscription{.role = message.role(), .suppressed = message.suppressed()};
  if (message.has_minimums()) {
    subscription.minimums.emplace();
    for (const v1::Minimums::Option& option : message.minimums().options()) {
      subscription.minimums->push_back(FromMessages(option.quantities()));
    }
  }
  for (const v1::Subscription::ConstraintGroup& group : message.where()) {
    ALLOT_RETURN_IF_ERROR(ReadConstraints(group.all(), subscription.where.emplace_back()));
  }
  return subscription;
}

absl::StatusOr<FrameworkSpec> ReadFramework(const v1::Framework& message) {
  const v1::Capabilities& can = message.can();
  FrameworkSpec framework{.id = message.id(),
                          .user = message.user(),
                          .group = message.group(),
                          .can = {.gpus = can.gpus(),
                                  .revocable = can.revocable(),
                                  .shared = can.shared(),
                                  .remote = can.remote(),
                                  .refined = can.refined(),
                                  .preemptible = can.preemptible()}};
  ALLOT_RETURN_IF_ERROR(ReadTolerations(message.tolerations(), framework.tolerations));
  for (const v1::Subscription& role : message.roles()) {
    ALLOT_ASSIGN_OR_RETURN(subscription, ReadSubscription(role));
    framework.roles.push_back(std::move(subscription));
  }
  return framework;
}

template <class Answer>
absl::StatusOr<Duration> ReadFilterTime(const Answer& answer) {
  if (!answer.has_refuse_seconds()) return kDefaultRefusal;
  return ToFilterTime(answer.refuse_seconds());
}

template <class Answer>
std::span<const OfferId> GetOfferIds(const Answer& answer) {
  return {answer.offers().data(), static_cast<size_t>(answer.offers_size())};
}

absl::Status AddFramework(const v1::AddFramework& message, Allocator& allocator) {
  ALLOT_ASSIGN_OR_RETURN(framework, ReadFramework(message.framework()));
  return allocator.AddFramework(framework, !message.inactive());
}

absl::Status UpdateFramework(const v1::UpdateFramework& message, Allocator& allocator) {
  ALLOT_ASSIGN_OR_RETURN(framework, ReadFramework(message.framework()));
  return allocator.UpdateFramework(framework);
}

absl::Status SetWhitelist(const v1::SetWhitelist& message, Allocator& allocator) {
  if (!message.off()) return allocator.SetWhitelist(ReadStrings(message.hostnames()));
  if (!message.hostnames().empty())
    return InvalidArgumentError("a whitelist that is off has no hostnames");
  return allocator.SetWhitelist(std::nullopt);
}

absl::Status SetMaintenance(const v1::SetMaintenance& message, Allocator& allocator) {
  if (!message.has_unavailability()) return allocator.SetMaintenance(message.agent(), std::nullopt);
  ALLOT_ASSIGN_OR_RETURN(start, ToDuration(message.unavailability().start_seconds()));
  ALLOT_ASSIGN_OR_RETURN(duration, ToDuration(message.unavailability().duration_seconds()));
  Unavailability when{.start = start};
  if (message.unavailability().has_duration_seconds()) when.duration = duration;
  return allocator.SetMaintenance(message.agent(), when);
}

absl::Status SetQuota(const v1::SetQuota& message, Allocator& allocator) {
  return allocator.SetQuota(message.role(), {.guarantees = FromMessages(message.guarantees()),
                                             .limits = FromMessages(message.limits()),
                                             .lend = message.lend()});
}

absl::Status SetLimit(const v1::SetLimit& message, Allocator& allocator) {
  const v1::Tenant& tenant = message.tenant();
  if (!tenant.has_user() && !tenant.has_group())
    return InvalidArgumentError("a limit needs a user or a group");
  return allocator.SetTenantLimit(message.role(),
                                  tenant.has_user()
                                      ? TenantId{TenantId::Type::kUser, tenant.user()}
                                      : TenantId{TenantId::Type::kGroup, tenant.group()},
                                  FromMessages(message.limits()));
}

absl::Status RecordFinishedTask(const v1::RecordFinishedTask& message, Allocator& allocator) {
  ALLOT_ASSIGN_OR_RETURN(time_limit, ToDuration(message.time_limit_seconds()));
  ALLOT_ASSIGN_OR_RETURN(runtime, ToDuration(message.runtime_seconds()));
  ALLOT_ASSIGN_OR_RETURN(time_since_end, ToDuration(message.seconds_since_end()));
  FinishedTask task{.framework = message.framework(),
                    .user = message.user(),
                    .role = message.role(),
                    .size = FromMessages(message.size()),
                    .runtime = runtime,
                    .time_since_end = time_since_end};
  if (message.has_time_limit_seconds()) task.time_limit = time_limit;
  return allocator.RecordFinishedTask(task);
}

absl::Status Decline(const v1::Decline& message, Allocator& allocator) {
  ALLOT_ASSIGN_OR_RETURN(refuse, ReadFilterTime(message));
  return allocator.Decline(GetOfferIds(message), refuse);
}

absl::Status AnswerInverseOffer(const v1::AnswerInverseOffer& message, Allocator& allocator) {
  ALLOT_ASSIGN_OR_RETURN(refuse, ReadFilterTime(message));
  return allocator.AnswerInverseOffer(message.framework(), message.agent(), message.accept(),
                                      refuse);
}

// Reads the fields that an Ask and a Task have in common.
template <class Message, class Spec>
absl::Status ReadSchedulingFields(const Message& message, Spec& spec) {
  spec.min_members = message.min_members();
  if (message.has_time_limit_seconds()) {
    ALLOT_ASSIGN_OR_RETURN(time_limit, ToDuration(message.time_limit_seconds()));
    spec.time_limit = time_limit;
  }
  if (message.waited_seconds() != 0) {
    ALLOT_ASSIGN_OR_RETURN(waited, ToDuration(message.waited_seconds()));
    spec.waited = waited;
  }
  if (message.has_rules()) {
    ALLOT_ASSIGN_OR_RETURN(rules, ReadPlacementRules(message.rules()));
    spec.rules = std::move(rules);
  }
  return absl::OkStatus();
}

absl::Status Ask(const v1::Ask& message, Allocator& allocator) {
  AskSpec ask{.framework = message.framework(),
              .task = message.task(),
              .size = FromMessages(message.size()),
              .role = message.role(),
              .priority = message.priority(),
              .gang = message.gang()};
  if (message.has_count()) ask.count = message.count();
  if (message.has_preemptible()) ask.preemptible = message.preemptible();
  if (message.has_may_preempt()) ask.may_preempt = message.may_preempt();
  ALLOT_RETURN_IF_ERROR(ReadSchedulingFields(message, ask));
  return allocator.Ask(ask);
}

absl::Status UpdateTask(const v1::UpdateTask& message, Allocator& allocator) {
  TaskUpdate update{.terminating = message.terminating()};
  if (message.has_labels())
    ALLOT_RETURN_IF_ERROR(ReadLabels(message.labels().attributes(), update.labels.emplace()));
  return allocator.UpdateTask(message.framework(), message.task(), update);
}

absl::Status Resize(const v1::Resize& message, Allocator& allocator) {
  return allocator.Resize(message.framework(), message.task(), FromMessages(message.size()),
                          message.force());
}

}  // namespace

absl::Status EventApplier::Apply(const v1::Event& event) {
  absl::Status status = Dispatch(event);
  steps_.clear();
  // Names that only the reader's cache references must not count against kMaxResourceNames.
  if (absl::IsOutOfRange(status) && reader_.ClearCache()) {
    status = Dispatch(event);
    steps_.clear();
  }
  return status;
}

void EventApplier::PrefetchAfter(uint32_t index, const v1::Request& request) const {
  const auto next = static_cast<int>(index + Allocator::kPrefetchAhead);
  const int later = next + static_cast<int>(kPrefetchStride);
  if (later >= request.events_size()) return;
  PrefetchBytes(&request.events(later), kTypicalEventBytes);
  const v1::Event& event = request.events(next);
  const auto& offers = event.has_accept() ? event.accept().offers() : event.decline().offers();
  if (!offers.empty()) allocator_.Prefetch(offers[0]);
}

absl::Status EventApplier::Dispatch(const v1::Event& event) {
  switch (event.event_case()) {
    case v1::Event::kAddAgent:
      return AddAgent(event.add_agent());
    case v1::Event::kUpdateAgent:
      return UpdateAgent(event.update_agent());
    case v1::Event::kGrowAgent:
      return GrowAgent(event.grow_agent());
    case v1::Event::kSetAgentActive:
      return allocator_.SetAgentActive(event.set_agent_active().agent(),
                                       event.set_agent_active().active());
    case v1::Event::kRemoveAgent:
      return allocator_.RemoveAgent(event.remove_agent().agent());
    case v1::Event::kSetWhitelist:
      return SetWhitelist(event.set_whitelist(), allocator_);
    case v1::Event::kSetMaintenance:
      return SetMaintenance(event.set_maintenance(), allocator_);
    case v1::Event::kOperate:
      return Operate(event.operate());
    case v1::Event::kAddFramework:
      return AddFramework(event.add_framework(), allocator_);
    case v1::Event::kUpdateFramework:
      return UpdateFramework(event.update_framework(), allocator_);
    case v1::Event::kSetFrameworkActive:
      return allocator_.SetFrameworkActive(event.set_framework_active().framework(),
                                           event.set_framework_active().active());
    case v1::Event::kRemoveFramework:
      return allocator_.RemoveFramework(event.remove_framework().framework());
    case v1::Event::kSuppress:
      return allocator_.Suppress(event.suppress().framework(),
                                 ReadStrings(event.suppress().roles()));
    case v1::Event::kRevive:
      return allocator_.Revive(event.revive().framework(), ReadStrings(event.revive().roles()));
    case v1::Event::kSetWeight:
      return allocator_.SetWeight(event.set_weight().role(), event.set_weight().weight());
    case v1::Event::kSetQuota:
      return SetQuota(event.set_quota(), allocator_);
    case v1::Event::kSetLimit:
      return SetLimit(event.set_limit(), allocator_);
    case v1::Event::kDecline:
      return Decline(event.decline(), allocator_);
    case v1::Event::kAccept:
      return Accept(event.accept());
    case v1::Event::kAnswerInverseOffer:
      return AnswerInverseOffer(event.answer_inverse_offer(), allocator_);
    case v1::Event::kAsk:
      return Ask(event.ask(), allocator_);
    case v1::Event::kRestore:
      return Restore(event.restore());
    case v1::Event::kResize:
      return Resize(event.resize(), allocator_);
    case v1::Event::kFinish:
      return allocator_.Finish(event.finish().framework(), event.finish().task());
    case v1::Event::kRecordFinishedTask:
      return RecordFinishedTask(event.record_finished_task(), allocator_);
    case v1::Event::kUpdateTask:
      return UpdateTask(event.update_task(), allocator_);
    case v1::Event::kRefuseEviction:
      return allocator_.RefuseEviction(event.refuse_eviction().framework(),
                                       event.refuse_eviction().task());
    case v1::Event::kRequeue:
      return allocator_.Requeue(event.requeue().framework(), event.requeue().task());
    default:
      return InvalidArgumentError("the event is empty, or is not one for an allocator");
  }
}

absl::Status EventApplier::AddAgent(const v1::AddAgent& message) {
  ALLOT_ASSIGN_OR_RETURN(resources, reader_.Read(message.resources()));
  ALLOT_ASSIGN_OR_RETURN(taints, ReadTaints(message.taints()));
  return allocator_.AddAgent({.id = message.agent(),
                              .resources = std::move(resources),
                              .hostname = message.hostname(),
                              .region = message.region(),
                              .zone = message.zone(),
                              .attributes = ReadAttributes(message.attributes()),
                              .taints = std::move(taints)});
}

absl::Status EventApplier::UpdateAgent(const v1::UpdateAgent& message) {
  ALLOT_ASSIGN_OR_RETURN(resources, reader_.Read(message.total().resources()));
  ALLOT_ASSIGN_OR_RETURN(taints, ReadTaints(message.taints().taints()));
  AgentUpdate update;
  if (message.has_taints()) update.taints = std::move(taints);
  if (message.has_total()) update.resources = std::move(resources);
  if (message.has_attributes())
    update.attributes = ReadAttributes(message.attributes().attributes());
  return allocator_.UpdateAgent(message.agent(), std::move(update));
}

absl::Status EventApplier::GrowAgent(const v1::GrowAgent& message) {
  ALLOT_ASSIGN_OR_RETURN(resources, reader_.Read(message.resources()));
  return allocator_.GrowAgent(message.agent(), resources);
}

absl::Status EventApplier::Operate(const v1::Operate& message) {
  ALLOT_RETURN_IF_ERROR(ReadSteps(message.steps()));
  return allocator_.Operate(message.agent(), steps_);
}

absl::Status EventApplier::Accept(const v1::Accept& message) {
  ALLOT_ASSIGN_OR_RETURN(refuse, ReadFilterTime(message));
  ALLOT_RETURN_IF_ERROR(ReadSteps(message.steps()));
  return allocator_.Accept(GetOfferIds(message), steps_, refuse);
}

absl::Status EventApplier::Restore(const v1::Task& message) {
  ALLOT_ASSIGN_OR_RETURN(resources, reader_.Read(message.resources()));
  ALLOT_ASSIGN_OR_RETURN(elapsed, ToDuration(message.elapsed_seconds()));
  RestoredTask task{.framework = message.framework(),
                    .task = message.task(),
                    .agent = message.agent(),
                    .role = message.role(),
                    .resources = std::move(resources),
                    .priority = message.priority(),
                    .gang = message.gang(),
                    .loan = message.loan(),
                    .preemptible = message.preemptible(),
                    .non_preemptible = message.non_preemptible(),
                    .elapsed = elapsed,
                    .devices = ReadDevices(message.devices()),
                    .terminating = message.terminating()};
  ALLOT_RETURN_IF_ERROR(ReadSchedulingFields(message, task));
  return allocator_.Restore(task);
}

absl::Status EventApplier::ReadSteps(const RepeatedPtrField<v1::Step>& messages) {
  for (const v1::Step& message : messages)
    ALLOT_RETURN_IF_ERROR(ReadStep(message, steps_.emplace_back()));
  return absl::OkStatus();
}

absl::Status EventApplier::ReadStep(const v1::Step& message, Step& step) {
  const auto read = [&](Step::Type type, const ResourceMessages& messages) {
    ALLOT_ASSIGN_OR_RETURN(resources, reader_.Read(messages));
    step.type = type;
    step.resources = std::move(resources);
    return absl::OkStatus();
  };
  switch (message.step_case()) {
    case v1::Step::kLaunch:
      step.task = message.launch().task();
      return read(Step::Type::kLaunch, message.launch().resources());
    case v1::Step::kReserve:
      return read(Step::Type::kReserve, message.reserve().resources());
    case v1::Step::kUnreserve:
      return read(Step::Type::kUnreserve, message.unreserve().resources());
    case v1::Step::kCreate:
      return read(Step::Type::kCreate, message.create().resources());
    case v1::Step::kDestroy:
      return read(Step::Type::kDestroy, message.destroy().resources());
    case v1::Step::kConvert: {
      ALLOT_ASSIGN_OR_RETURN(converted, reader_.Read(message.convert().converted()));
      step.converted = std::move(converted);
      return read(Step::Type::kConvert, message.convert().consumed());
    }
    default:
      return InvalidArgumentError("a step is empty, or of an unknown type");
  }
}

}  // namespace allot
