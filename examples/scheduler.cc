#include "examples/scheduler.h"

#include <allot/translate.h>

#include <utility>

namespace allot::examples {
namespace {

// The filter duration for declined resources.
constexpr Duration kRefuseTime = std::chrono::seconds(1);

}  // namespace

void Scheduler::Join() {
  v1::Subscribe& subscribe = *Send().mutable_subscribe();
  if (identity_.failover_seconds) subscribe.set_failover_seconds(*identity_.failover_seconds);
  v1::Framework& framework = *subscribe.mutable_framework();
  framework.set_id(identity_.framework);
  framework.set_user(identity_.user);
  framework.mutable_can()->set_preemptible(identity_.preemptible);
  v1::Subscription& role = *framework.add_roles();
  role.set_role(identity_.role);
  role.set_suppressed(!takes_offers_);
}

void Scheduler::OnUpdates(const v1::Updates& updates) {
  if (updates.joined()) {
    joined_ = true;
    are_offers_enabled_.reset();
    running_.clear();
    launching_.clear();
    killed_.clear();
    OnJoined();
  }
  for (const v1::Launch& launch : updates.launches()) {
    launching_.erase(launch.task().task());
    running_[launch.task().task()] = launch.task();
    OnLaunch(launch.task());
  }
  for (const v1::Task& task : updates.resizes()) running_[task.task()] = task;
  for (const v1::Eviction& eviction : updates.evictions()) OnEviction(eviction);
  for (const v1::Ended& ended : updates.ended()) {
    // The master never counted a rejected copy. If another copy runs, it is unaffected.
    if (ended.reason() == v1::Ended::REJECTED) continue;
    running_.erase(ended.task());
    killed_.erase(ended.task());
    OnEnded(ended);
  }
  // Each offer is answered at once, so a rescind needs no handling: it only leads to a refusal.
  for (const v1::Offer& offer : updates.offers()) Answer(offer);
  for (const v1::InverseOffer& offer : updates.inverse_offers()) OnInverseOffer(offer);
}

void Scheduler::Answer(const v1::Offer& offer) {
  std::vector<v1::Step> steps = OnOffer(offer, FromMessages(offer.resources(), catalog_).value());
  v1::Accept& accept = *Send().mutable_accept();  // with no steps, it declines
  accept.add_offers(offer.id());
  accept.set_refuse_seconds(ToSeconds(kRefuseTime));
  for (v1::Step& step : steps) {
    if (step.has_launch()) launching_.insert(step.launch().task());
    *accept.add_steps() = std::move(step);
  }
}

void Scheduler::OnRefusal(const v1::Event& event, const v1::Refusal& refusal) {
  if (!event.has_accept()) return;
  if (refusal.code() != v1::Refusal::UNKNOWN) {  // the offer still stands
    v1::Decline& decline = *Send().mutable_decline();
    *decline.mutable_offers() = event.accept().offers();
    decline.set_refuse_seconds(ToSeconds(kRefuseTime));
    // Reviving would clear that filter, and bring the same offer and refusal back at once.
    revive_from_ = now() + kRefuseTime;
    After(kRefuseTime);
  }
  for (const v1::Step& step : event.accept().steps()) {
    if (launching_.erase(step.launch().task()) == 0) continue;
    v1::Ended lost;
    lost.set_task(step.launch().task());
    lost.set_reason(v1::Ended::LOST);
    OnEnded(lost);
  }
}

v1::Step Scheduler::MakeLaunchStep(const std::string& task, const Resources& resources) {
  v1::Step step;
  step.mutable_launch()->set_task(task);
  ToMessages(resources, *step.mutable_launch()->mutable_resources());
  return step;
}

void Scheduler::SetOffersEnabled(bool enabled) {
  if (enabled && now() < revive_from_) return;
  if (std::exchange(are_offers_enabled_, enabled) == enabled) return;
  if (enabled) {
    Send().mutable_revive();
  } else {
    Send().mutable_suppress();
  }
}

void Scheduler::Kill(const std::string& task) {
  if (killed_.insert(task).second) Send().mutable_kill()->set_task(task);
}

}  // namespace allot::examples
