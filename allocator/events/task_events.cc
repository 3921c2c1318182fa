#include "allocator/events/task_events.h"

#include "allocator/events/placement_validation.h"
#include "allocator/resources/ask_resources.h"

namespace allot {
namespace {

// `role`, or the framework's only role if that is empty.
absl::StatusOr<absl::string_view> ResolveRole(const Framework& framework, absl::string_view role) {
  if (!role.empty()) return role;
  if (framework.subscription_count != 1) {
    return FailedPreconditionError("a role must be given, as the framework ", Quoted(framework.id),
                                   " has ", framework.subscription_count, " roles");
  }
  const auto is_subscribed = [](const auto& entry) { return entry.second->is_subscribed(); };
  return std::find_if(framework.memberships.begin(), framework.memberships.end(), is_subscribed)
      ->first;
}

absl::StatusOr<std::vector<std::string>> ExpandTaskIds(const Framework& framework,
                                                       const AskSpec& spec) {
  ALLOT_RETURN_IF_ERROR(CheckId("task id", spec.task));
  if (spec.count == 0U) return InvalidArgumentError("the count must be at least 1");
  if (spec.count > limits::kMaxAskCount) {
    return OutOfRangeError("the count is past the limit of ", limits::kMaxAskCount);
  }
  if (spec.count) {
    ALLOT_RETURN_IF_ERROR(CheckId("task id", absl::StrCat(spec.task, "-", *spec.count)));
  }
  std::vector<std::string> ids;
  ids.reserve(spec.count.value_or(1));
  for (uint32_t number = 1; number <= spec.count.value_or(1); ++number) {
    ids.push_back(spec.count ? absl::StrCat(spec.task, "-", number) : spec.task);
    ALLOT_RETURN_IF_ERROR(CheckNewTaskId(framework, ids.back()));
  }
  return ids;
}

// The waiting asks of a gang have one role and one time limit. `gang` may be null.
absl::Status CheckGangAsk(const Gang* gang, const RoleMembership& membership, Duration time_limit) {
  if (gang == nullptr || gang->asks.empty()) return absl::OkStatus();
  const Task& other = gang->asks.back();
  if (other.membership != &membership) {
    return FailedPreconditionError("the gang ", Quoted(gang->id), " is in the role ",
                                   Quoted(other.membership->role->path->key()));
  }
  if (other.time_limit != time_limit) {
    return FailedPreconditionError("the members of the gang ", Quoted(gang->id),
                                   " must have the same time_limit");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RefPtr<ResourceRequest>> InternRequest(const Quantities& size, Catalog& catalog,
                                                      PendingQueue& pending) {
  ALLOT_ASSIGN_OR_RETURN(amounts, InternAmounts(size, limits::kMaxAmount, Zeros::kDrop, catalog));
  if (amounts.empty()) return InvalidArgumentError("the size is empty");
  return pending.InternRequest(std::move(amounts));
}

absl::Status TaskEvents::Ask(const AskSpec& spec) {
  ALLOT_ASSIGN_OR_RETURN(framework, state_.FindFramework(spec.framework));
  ALLOT_ASSIGN_OR_RETURN(role, ResolveRole(*framework, spec.role));
  ALLOT_ASSIGN_OR_RETURN(membership, FindSubscription(*framework, role));
  ALLOT_ASSIGN_OR_RETURN(request, InternRequest(spec.size, state_.catalog, stores_.pending));
  if (!spec.gang.empty()) ALLOT_RETURN_IF_ERROR(CheckId("gang id", spec.gang));
  const Gang* gang = framework->gangs.Find(spec.gang);
  if (spec.min_members > 0 && spec.gang.empty())
    return InvalidArgumentError("min_members requires a gang");
  if (gang != nullptr && spec.min_members > 0 && spec.min_members != gang->min_members) {
    return FailedPreconditionError("min_members of the gang ", Quoted(spec.gang),
                                   " cannot change from ", gang->min_members, " to ",
                                   spec.min_members);
  }
  ALLOT_RETURN_IF_ERROR(CheckPositiveDuration("time_limit", spec.time_limit));
  ALLOT_RETURN_IF_ERROR(CheckDuration("waited", spec.waited));
  const Duration time_limit = spec.time_limit.value_or(kNoTimeLimit);
  ALLOT_RETURN_IF_ERROR(CheckGangAsk(gang, *membership, time_limit));
  ALLOT_ASSIGN_OR_RETURN(ids, ExpandTaskIds(*framework, spec));
  ALLOT_RETURN_IF_ERROR(CheckSum("all pending asks", state_.root().pending, request->vector,
                                 state_.catalog, std::ssize(ids)));
  ALLOT_ASSIGN_OR_RETURN(topology, ResolveTopology(state_, gang, spec.rules.get()));
  ALLOT_ASSIGN_OR_RETURN(rules, state_.rules.InternForNewAsk(spec.rules, *membership));

  const RefPtr<AskClass> ask_class =
      stores_.pending.InternAskClass(request, *membership, rules.get(), time_limit);
  state_.demand.Add(request->vector, ask_class->filter, ids.size());
  if (rules) {
    for (const WeightedFilter& preference : rules->preferred_agents)
      state_.demand.Add({}, preference.filter, ids.size());
  }
  framework->tasks.Reserve(ids.size());
  std::vector<Task*> asks;
  asks.reserve(ids.size());
  for (std::string& id : ids) {
    Task& ask = stores_.tasks.Create(*membership, std::move(id), spec.priority, spec.gang,
                                     spec.min_members);
    ask.is_preemptible = spec.preemptible == true;
    ask.is_non_preemptible = spec.preemptible == false;
    ask.may_preempt = spec.may_preempt;
    ask.ask_class = ask_class;
    ask.rules = rules;
    ask.submit_time -= spec.waited;
    ask.time_limit = time_limit;
    asks.push_back(&ask);
  }
  if (topology && asks.front()->gang != nullptr) asks.front()->gang->topology = std::move(topology);
  stores_.tasks.Submit(asks);
  return absl::OkStatus();
}

absl::Status TaskEvents::Restore(const RestoredTask& spec) {
  ALLOT_ASSIGN_OR_RETURN(framework, state_.FindFramework(spec.framework));
  ALLOT_ASSIGN_OR_RETURN(agent, state_.FindAgent(spec.agent));
  ALLOT_ASSIGN_OR_RETURN(role, ResolveRole(*framework, spec.role));
  ALLOT_ASSIGN_OR_RETURN(path, state_.catalog.InternRole(role));
  ALLOT_RETURN_IF_ERROR(CheckNewTaskId(*framework, spec.task));
  if (!spec.gang.empty()) ALLOT_RETURN_IF_ERROR(CheckId("gang id", spec.gang));
  ALLOT_RETURN_IF_ERROR(CheckResources(state_.catalog, spec.resources));
  ALLOT_RETURN_IF_ERROR(CheckPositiveDuration("time_limit", spec.time_limit));
  ALLOT_RETURN_IF_ERROR(CheckDuration("elapsed", spec.elapsed));
  ALLOT_RETURN_IF_ERROR(CheckDuration("waited", spec.waited));
  if (spec.resources.empty()) {
    return InvalidArgumentError("the task ", Quoted(spec.task), " has no resources");
  }
  ALLOT_RETURN_IF_ERROR(CheckSum("all allocations", state_.root().allocated,
                                 SumScalars(spec.resources), state_.catalog));
  ALLOT_ASSIGN_OR_RETURN(devices, ResolveDevices(*agent, spec));
  const RoleMembership* existing = FrameworkTable::FindMembership(*framework, role);
  ALLOT_ASSIGN_OR_RETURN(rules, state_.rules.Intern(spec.rules, *framework,
                                                    existing != nullptr ? existing->selector()
                                                                        : RefPtr<AgentSelector>()));
  ALLOT_ASSIGN_OR_RETURN(resources, ResolvePorts(*agent, spec, rules.get(), *path));

  if (!agent->free().Contains(resources)) stores_.offers.RescindAllOn(*agent);
  RoleMembership& membership = state_.frameworks.GetOrCreateMembership(*framework, path);
  Task& task =
      stores_.tasks.Create(membership, spec.task, spec.priority, spec.gang, spec.min_members);
  task.is_loan = spec.loan;
  task.is_preemptible = spec.preemptible;
  task.is_non_preemptible = spec.non_preemptible && !spec.preemptible && !spec.loan;
  task.rules = std::move(rules);
  task.devices = std::move(devices);
  // A running task is not refused for a level, which the options of a new master may lack.
  auto topology = ResolveTopology(state_, task.gang, spec.rules.get()).value_or(nullptr);
  if (topology && task.gang != nullptr) task.gang->topology = std::move(topology);
  task.submit_time -= spec.elapsed + spec.waited;
  task.time_limit = spec.time_limit.value_or(kNoTimeLimit);
  const RuntimeEstimate estimate = RuntimeEstimator::Estimate(
      *framework->runtime_history, {task.time_limit, SumScalars(resources), 1}, 0);
  stores_.reservations.MarkStale();
  stores_.tasks.Launch(task, *agent, resources, spec.elapsed, estimate);
  if (spec.terminating) stores_.tasks.MarkTerminating(task);
  state_.sorter.IncrementAllocationCount(membership);
  return absl::OkStatus();
}

absl::Status TaskEvents::Update(absl::string_view framework_id, absl::string_view task_id,
                                const TaskUpdate& update) {
  ALLOT_ASSIGN_OR_RETURN(task, state_.FindTask(framework_id, task_id));
  if (task->is_waiting())
    return FailedPreconditionError("the task ", Quoted(task_id), " is not running");
  if (update.labels && *update.labels != GetLabels(*task)) {
    auto spec =
        std::make_shared<PlacementRules>(task->rules ? *task->rules->spec : PlacementRules());
    spec->labels = *update.labels;
    const RoleMembership& membership = *task->membership;
    ALLOT_ASSIGN_OR_RETURN(rules,
                           state_.rules.Intern(spec, *membership.framework, membership.selector()));
    stores_.tasks.SetRules(*task, std::move(rules));
  }
  if (update.terminating) stores_.tasks.MarkTerminating(*task);
  return absl::OkStatus();
}

absl::Status TaskEvents::RefuseEviction(absl::string_view framework_id, absl::string_view task_id) {
  ALLOT_ASSIGN_OR_RETURN(task, state_.FindTask(framework_id, task_id));
  if (!task->is_victim || task->is_terminating) {
    return FailedPreconditionError("the task ", Quoted(task_id),
                                   task->is_victim ? " is terminating" : " has not been evicted");
  }
  stores_.tasks.RefuseEviction(*task);
  return absl::OkStatus();
}

absl::Status TaskEvents::Requeue(absl::string_view framework_id, absl::string_view task_id) {
  ALLOT_ASSIGN_OR_RETURN(task, state_.FindTask(framework_id, task_id));
  if (task->is_waiting())
    return FailedPreconditionError("the task ", Quoted(task_id), " is not running");
  const RolePath& role = *task->membership->role->path;
  ALLOT_RETURN_IF_ERROR(FindSubscription(*task->membership->framework, role.key()).status());
  ALLOT_RETURN_IF_ERROR(CheckGangAsk(task->gang, *task->membership, task->time_limit));
  const bool asks_for_ports = task->rules && !task->rules->ports.empty();
  const Resources scalars =
      asks_for_ports ? task->resources.Without(Kind::kDiscrete) : task->resources;
  if (scalars.Has(Kind::kDiscrete | Kind::kHasMetadata)) {
    return FailedPreconditionError("the task ", Quoted(task_id),
                                   " has resources that an ask cannot request: ",
                                   scalars
                                       .Where([](const Resource& resource) {
                                         return !IsUsableByAsks(*resource.kind, nullptr);
                                       })
                                       .ToString());
  }
  ALLOT_ASSIGN_OR_RETURN(request, InternRequest(ToQuantities(SumScalars(scalars), state_.catalog),
                                                state_.catalog, stores_.pending));
  ALLOT_RETURN_IF_ERROR(
      CheckSum("all pending asks", state_.root().pending, request->vector, state_.catalog));
  stores_.tasks.Requeue(*task, request);
  return absl::OkStatus();
}

absl::Status TaskEvents::RecordFinished(const FinishedTask& task) {
  ALLOT_RETURN_IF_ERROR(CheckId("framework id", task.framework));
  if (!task.user.empty()) ALLOT_RETURN_IF_ERROR(CheckId("user", task.user));
  ALLOT_ASSIGN_OR_RETURN(role, state_.catalog.InternRole(task.role));
  ALLOT_ASSIGN_OR_RETURN(request, InternRequest(task.size, state_.catalog, stores_.pending));
  ALLOT_RETURN_IF_ERROR(CheckPositiveDuration("time_limit", task.time_limit));
  ALLOT_RETURN_IF_ERROR(CheckDuration("the run time", task.runtime));
  ALLOT_RETURN_IF_ERROR(CheckDuration("the time since the end", task.time_since_end));

  const RefPtr<RuntimeHistory> history = state_.runtimes.GetHistory(task.framework, task.user);
  RuntimeEstimator::AddSample(
      *history, {task.time_limit.value_or(kNoTimeLimit), request->vector, 1}, task.runtime);
  state_.runtimes.Retain(history);
  state_.sorter.AddPastUsage(*role, task.framework, request->amounts, task.runtime,
                             task.time_since_end);
  return absl::OkStatus();
}

absl::Status TaskEvents::Finish(absl::string_view framework_id, absl::string_view task_id) {
  if (framework_id != "*" && task_id != "*") {
    ALLOT_ASSIGN_OR_RETURN(task, state_.FindTask(framework_id, task_id));
    stores_.tasks.End(*task, EndCause::kFinished);
    return absl::OkStatus();
  }
  std::vector<Framework*> frameworks;
  if (framework_id == "*") {
    for (const auto& framework : state_.frameworks.all()) frameworks.push_back(framework.get());
    std::ranges::sort(frameworks, {}, &Framework::id);
  } else if (Framework* framework = state_.frameworks.Find(framework_id)) {
    frameworks.push_back(framework);
  }
  for (Framework* framework : frameworks) {
    if (task_id == "*") {
      stores_.tasks.EndAll(*framework, EndCause::kFinished);
    } else if (Task* task = framework->tasks.Find(task_id)) {
      stores_.tasks.End(*task, EndCause::kFinished);
    }
  }
  return absl::OkStatus();
}

}  // namespace allot
