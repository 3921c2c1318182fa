#include "allocator/queries/preemption_diagnosis.h"

#include "allocator/placement/domain_rules.h"

namespace allot {
namespace {

struct PolicyText {
  const char* name;
  const char* action;
  const char* unmet_condition;
  const char* outside_tasks;
};

const PolicyText& GetPolicyText(PreemptionPolicy policy) {
  static constexpr std::array<PolicyText, 3> kTexts = {{
      {"guarantee", "take back its role's guarantee",
       "It is not within an unmet guarantee of its role.", "in roles that owe it nothing"},
      {"priority", "preempt lower priorities",
       "Its framework has no task of lower priority in its role that may be evicted.",
       "of another framework or role or not of lower priority"},
      {"fair_share", "preempt for its fair share",
       "With it placed, no other role would have a larger weighted share than its own.",
       "in roles that would then have a smaller share"},
  }};
  return kTexts[static_cast<size_t>(policy)];
}

// The default policy is left out.
Reason AddPolicyDetail(Reason reason, PreemptionPolicy policy) {
  if (policy != PreemptionPolicy::kGuarantee)
    reason.details.emplace_back("policy", GetPolicyText(policy).name);
  return reason;
}

template <class Tasks>
Reason MakeVictimsReason(const char* code, absl::string_view prefix, const Tasks& victims) {
  std::vector<std::string> names;
  names.reserve(victims.size());
  for (const Task* victim : victims) {
    names.push_back(victim->membership->framework->id + "/" + victim->id);
  }
  const std::string list = JoinTruncated(std::move(names));
  return {code,
          {{"tasks", list}},
          absl::StrCat(prefix, list.empty() ? "the victims of other asks" : list, ".")};
}

bool RequestsGuaranteedName(const AskGroup& group) {
  for (const Role* role = group.membership->role; role != nullptr; role = role->parent()) {
    for (const NamedAmount& guarantee : role->guarantees) {
      if (group.requested[guarantee.index()] > 0) return true;
    }
  }
  return false;
}

}  // namespace

Reason PreemptionDiagnosis::ExplainNominated(const Task& ask, const PlacementUnit& unit) {
  if (ask.group->nomination->has_expired) {
    if (Result result = Explain(ask, unit); result.has_plan) return result.reasons.front();
  }
  return MakeVictimsReason("victims", "It starts after the end of ",
                           ask.group->nomination->awaited_victims);
}

Reason PreemptionDiagnosis::MakeNoVictimsReason(const VictimPolicy& policy, const AskGroup& group,
                                                ScopedProjection& projection) const {
  using enum IneligibilityReason;
  NameSet names;
  group.requested.ForEach([&](NameIndex name, Amount) { names.push_back(name); });
  VictimSet victims(state_, projection, policy);
  const auto is_allowed = [&](const PreemptionCandidate& candidate) {
    const bool is_pushed = victims.TryPush(candidate);
    victims.PopTo(0);
    return is_pushed;
  };
  absl::flat_hash_map<const Gang*, bool> is_gang_allowed;
  const auto classify = [&](Task& task) {
    const ResourceVector size = SumScalars(task.resources, Kind::kShared);
    if (!policy.MayTakeFrom(*task.membership->role, {}, size)) return kOutsidePolicy;
    IneligibilityReason reason = policy.CheckEligible(task);
    if (reason != kNone) return reason;
    if (task.gang == nullptr || policy.SummarizeGang(*task.gang).surplus_count > 0) {
      return is_allowed({.task = &task}) ? kNone : kGuarantee;
    }
    const VictimPolicy::GangSummary& gang = policy.SummarizeGang(*task.gang);
    if (gang.reason != kNone) return gang.reason;
    const auto [entry, is_new] = is_gang_allowed.try_emplace(task.gang);
    if (is_new) entry->second = is_allowed({.task = gang.last, .is_whole_gang = true});
    return entry->second ? kNone : kGuarantee;
  };
  absl::flat_hash_map<IneligibilityReason, size_t> counts;
  state_.agents.ForEach([&](Agent& agent) {
    projection.Project(agent);
    NameSet short_names;
    victims.AddShortNames(agent, group.head(), group.head().request().vector, short_names);
    victims.SetShortNames(short_names.empty() ? names : short_names);
    for (Task* task : agent.tasks) {
      if (!task->is_victim) ++counts[classify(*task)];
    }
  });
  const auto format_count = [&](IneligibilityReason reason) {
    return absl::StrCat(counts[reason]);
  };
  Reason reason{"no_victims",
                {{"not_preemptible", format_count(kNotPreemptible)},
                 {"guaranteed", format_count(kGuarantee)},
                 {"not_owed", format_count(kOutsidePolicy)},
                 {"allowed", format_count(kNone)}},
                absl::StrCat("No allowed set of victims makes room. Of the running tasks, ",
                             format_count(kNotPreemptible), " are not preemptible, ",
                             format_count(kGuarantee), " are within their role's guarantee, ",
                             format_count(kOutsidePolicy), " are ",
                             GetPolicyText(policy.type()).outside_tasks, ", ")};
  if (counts[kProtected] > 0) {
    reason.details.emplace_back("protected", format_count(kProtected));
    absl::StrAppend(&reason.sentence, format_count(kProtected),
                    " are within min_runtime or have refused an eviction, ");
  }
  absl::StrAppend(&reason.sentence, "and ", format_count(kNone), " could go but are not enough.");
  return AddPolicyDetail(std::move(reason), policy.type());
}

bool PreemptionDiagnosis::FitsWithoutPendingEvictions(const PreemptionPlan& plan) {
  Transaction transaction(accounting_.usage);
  for (OutstandingOffer* offer : plan.offers) transaction.Exclude(*offer);
  return NomineePlacer(state_, accounting_, stores_, placers_)
             .IsNominationSatisfiable({plan.assignments.data(), plan.assignments.size()}) &&
         std::ranges::all_of(plan.assignments, [&](const Assignment& item) {
           return (!item.devices ||
                   GetDevicesIgnoringNominations(*item.agent).HasFree(*item.devices)) &&
                  std::ranges::none_of(ListConflictingTasks(state_, *item.ask, *item.agent),
                                       &Task::is_departing);
         });
}

Reasons PreemptionDiagnosis::ExplainPolicies(const AskGroup& group, Time preemption_time,
                                             VictimSearch& search) const {
  Reasons reasons;
  for (const PreemptionPolicy type : kPreemptionPolicies) {
    if (!HasPolicy(state_.options, type)) continue;
    const PolicyText& text = GetPolicyText(type);
    const VictimPolicy policy = search.CreatePolicy(type, group);
    if (!policy.Applies()) {
      reasons.push_back({"no_preemption", {{"policy", text.name}}, text.unmet_condition});
    } else if (preemption_time > state_.now) {
      reasons.push_back(
          AddPolicyDetail({"preempt_after",
                           {{"until", FormatSeconds(preemption_time)}},
                           absl::StrCat("In ", FormatSeconds(preemption_time - state_.now),
                                        " s it may ", text.action, ".")},
                          type));
    } else {
      reasons.push_back(MakeNoVictimsReason(policy, group, search.projection()));
    }
  }
  return reasons;
}

PreemptionDiagnosis::Result PreemptionDiagnosis::Explain(const Task& ask,
                                                         const PlacementUnit& unit) {
  const AskGroup& group = *ask.group;
  const Time preemption_time =
      stores_.pending.GetPreemptionTime(group.is_atomic ? group.submit_time : ask.submit_time);
  SearchScope scope;
  for (const PreemptionPolicy policy : state_.options.preemption)
    scope.policy_bits |= GetPolicyBit(policy);
  // Preemption is not mentioned where it has not been set up.
  if (preemption_time == kNever || scope.policy_bits == 0 ||
      (scope.policy_bits == GetPolicyBit(PreemptionPolicy::kGuarantee) &&
       !RequestsGuaranteedName(group))) {
    return {};
  }
  if (group.non_preempting_count > 0) {
    return {
        {{"no_preemption", {{"may_preempt", "off"}}, "It was submitted with may_preempt=off."}}};
  }
  PreemptionPlan plan;
  {
    VictimSearch search(state_, accounting_, stores_, placers_,
                        stores_.tasks.next_sequence_number());
    PreemptionFailure failure;
    if (preemption_time <= state_.now) plan = search.FindPlan(unit, scope, failure);
    if (plan.assignments.empty()) return {ExplainPolicies(group, preemption_time, search)};
  }
  if (plan.victims.empty() && FitsWithoutPendingEvictions(plan))
    return {{MakeClearReason()}, true, true};
  return {{AddPolicyDetail(
              MakeVictimsReason("preempting", "The next run makes room by ending ", plan.victims),
              plan.policy)},
          true};
}

}  // namespace allot
