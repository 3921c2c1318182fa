#include "allocator/preemption/preemptor.h"

namespace allot {
namespace {

Eviction::Reason ToEvictionReason(PreemptionPolicy policy) {
  constexpr std::array kReasons = {Eviction::Reason::kGuarantee, Eviction::Reason::kPriority,
                                   Eviction::Reason::kFairShare};
  return kReasons[static_cast<size_t>(policy)];
}

}  // namespace

void Preemptor::Run(const CycleStart& start) {
  const auto is_guarantee = [](PreemptionPolicy policy) {
    return policy == PreemptionPolicy::kGuarantee;
  };
  const std::vector<PreemptionPolicy>& policies = state_.options.preemption;
  if (policies.empty() || !state_.root().demand.Intersects(DemandMask::Preemption()) ||
      (state_.root().guaranteed_role_count == 0 && std::ranges::all_of(policies, is_guarantee))) {
    return;
  }
  std::vector<RequestQueue> queues = ListRequests();
  if (queues.empty()) return;

  // The fair order, but with nominated asks counted as placed, so that roles take turns.
  const auto follows = [](const RequestQueue& left, const RequestQueue& right) {
    return std::tie(right.shares, right.order_index) < std::tie(left.shares, left.order_index);
  };
  const auto request_follows = [](const Request& left, const Request& right) {
    return AskGroup::ByPriorityThenAge()(right.ask, left.ask);
  };
  for (RequestQueue& queue : queues) {
    UpdateShares(queue);
    std::ranges::make_heap(queue.requests, request_follows);
  }
  std::ranges::make_heap(queues, follows);
  {
    VictimSearch search(state_, accounting_, stores_, placers_, start.sequence_number);
    while (!queues.empty()) {
      std::ranges::pop_heap(queues, follows);
      RequestQueue& queue = queues.back();
      const auto old_shares = queue.shares;
      UpdateShares(queue);
      if (queue.shares <= old_shares) {
        std::ranges::pop_heap(queue.requests, request_follows);
        Request& request = queue.requests.back();
        request = {Preempt(request, start, search), {.policy_bits = request.scope.policy_bits}};
        if (request.ask == nullptr) {
          queue.requests.pop_back();
        } else {
          std::ranges::push_heap(queue.requests, request_follows);
        }
        UpdateShares(queue);
      }
      if (queue.requests.empty()) {
        queues.pop_back();
      } else {
        std::ranges::push_heap(queues, follows);
      }
    }
  }
  const RetryFilter filter(state_, accounting_, stores_.evictions);
  for (const Task* ask : std::exchange(failed_asks_, {})) {
    if (auto& failure = ask->group->preemption_failure)
      failure->allowed = filter.ComputeAllowed(*ask->group);
  }
  NomineePlacer(state_, accounting_, stores_, placers_).PlaceReady();
}

std::vector<Preemptor::RequestQueue> Preemptor::ListRequests() {
  state_.sorter.Refresh(state_.root());
  RetryFilter filter(state_, accounting_, stores_.evictions);
  std::vector<RequestQueue> queues;
  VisitInOrder<RoleMembership>(
      state_.root(), DemandMask::Preemption(), [&](RoleMembership& membership) {
        if (!filter.SelectMembership(membership)) return false;
        std::vector<Request> requests;
        VisitInOrder<AskGroup>(membership, DemandMask::Preemption(), [&](AskGroup& group) {
          std::optional<SearchScope> scope = filter.FindScope(group);
          if (scope && !placers_.gang.IsPlaceable(group))
            requests.push_back({&group.head(), *std::move(scope)});
          return false;
        });
        if (!requests.empty())
          queues.push_back({&membership, queues.size(), {}, std::move(requests)});
        return false;
      });
  return queues;
}

void Preemptor::UpdateShares(RequestQueue& queue) const {
  queue.shares.clear();
  for (const ShareNode* node = queue.membership; node->parent() != nullptr; node = node->parent()) {
    queue.shares.push_back(ComputeProjectedShare(state_.sorter, *node));
  }
  std::ranges::reverse(queue.shares);
}

Task* Preemptor::Preempt(const Request& request, const CycleStart& start, VictimSearch& search) {
  AskGroup& group = *request.ask->group;
  if (&group.head() != request.ask || !group.demand.Intersects(DemandMask::Preemption()))
    return nullptr;
  const PlacementUnit unit = placers_.gang.GetPlacementUnit(*request.ask);
  PreemptionFailure failure{.position = start.log_position,
                            .policy_epoch = state_.dirty.policy_epoch(),
                            .policy_bits = request.scope.policy_bits,
                            .missing_count = std::ssize(unit)};
  if (!request.scope.is_full && group.preemption_failure) {
    failure.is_limited_by_policy = group.preemption_failure->is_limited_by_policy;
  }
  const PreemptionPlan plan = search.FindPlan(unit, request.scope, failure);
  if (plan.assignments.empty()) {
    group.preemption_failure = std::make_unique<PreemptionFailure>(std::move(failure));
    failed_asks_.push_back(request.ask);
    return nullptr;
  }
  Task* next = !group.is_atomic && group.asks.size() > 1 ? *std::next(group.asks.begin()) : nullptr;
  ApplyPlan(group, plan, search.projection());
  return next;
}

void Preemptor::ApplyPlan(AskGroup& group, const PreemptionPlan& plan,
                          ScopedProjection& projection) {
  NominationStore& nominations = stores_.nominations;
  const Task& ask = group.head();
  nominations.Remove(group);
  for (AskGroup* displaced : plan.displaced) nominations.Displace(*displaced);
  for (const Assignment& assignment : plan.assignments) {
    const std::vector<Assignment*>& nominated = assignment.agent->nominated_allocations;
    if (!nominated.empty() && nominated.front()->blocks_agent)
      nominations.RemoveAllOn(*assignment.agent);
  }
  for (OutstandingOffer* offer : plan.offers) stores_.offers.Rescind(*offer);
  AskGroup& preemptor = nominations.Add(Nomination::Type::kPreemption, group, plan.assignments);
  for (Task* victim : plan.victims) {
    stores_.tasks.Evict(*victim, ToEvictionReason(plan.policy), &ask);
    projection.Project(*victim->agent);
    nominations.AwaitVictim(preemptor, *victim);
  }
  if (plan.victims.empty()) nominations.MarkDue(preemptor);
}

}  // namespace allot
