#include "examples/service_scheduler.h"

#include <algorithm>

namespace allot::examples {
namespace {

constexpr Duration kAvoidanceTime = std::chrono::minutes(10);

// A replica's id is RACK@AGENT, so that a scheduler that restarts knows the racks that it has.
std::string GetRack(const std::string& replica) { return replica.substr(0, replica.find('@')); }

}  // namespace

ServiceScheduler::ServiceScheduler(Identity identity, size_t replicas,
                                   const std::string& replica_size)
    : Scheduler(std::move(identity)), replicas_(replicas), replica_size_(Parse(replica_size)) {}

std::vector<v1::Step> ServiceScheduler::OnOffer(const v1::Offer& offer, Resources offered) {
  const auto rack = std::ranges::find(offer.attributes(), "rack", &v1::Attribute::name);
  if (rack == offer.attributes().end() || !offered.Contains(replica_size_)) return {};
  if (draining_agents_.contains(offer.agent()) || avoided_agents_.contains(offer.agent()))
    return {};
  const std::set<std::string> covered = GetCoveredRacks();
  if (covered.size() >= replicas_ || covered.contains(rack->value())) return {};
  log_callback("starts a replica on " + offer.agent() + " in rack " + rack->value());
  return {MakeLaunchStep(rack->value() + "@" + offer.agent(), replica_size_)};
}

void ServiceScheduler::OnInverseOffer(const v1::InverseOffer& offer) {
  draining_agents_.insert(offer.agent());
}

void ServiceScheduler::ReconcileTasks() {
  const std::map<std::string, std::string> retained_replicas = GetRetainedReplicas();
  std::set<std::string> drained_agents = draining_agents_;
  for (const auto& [id, task] : running()) {
    drained_agents.erase(task.agent());
    const auto retained = retained_replicas.find(GetRack(id));
    if (retained_replicas.size() == replicas_ &&
        (retained == retained_replicas.end() || retained->second != id))
      Kill(id);
  }
  for (const std::string& agent : drained_agents) {
    v1::AnswerInverseOffer& answer = *Send().mutable_answer_inverse_offer();
    answer.set_agent(agent);
    answer.set_accept(true);
    draining_agents_.erase(agent);
    avoided_agents_[agent] = now() + kAvoidanceTime;
  }
  std::erase_if(avoided_agents_, [&](const auto& entry) { return entry.second <= now(); });
  SetOffersEnabled(GetCoveredRacks().size() < replicas_);
}

std::map<std::string, std::string> ServiceScheduler::GetRetainedReplicas() const {
  std::map<std::string, std::string> retained_replicas;
  for (const auto& [id, task] : running()) {
    if (retained_replicas.size() < replicas_ && !draining_agents_.contains(task.agent()) &&
        !killed().contains(id)) {
      retained_replicas.emplace(GetRack(id), id);
    }
  }
  return retained_replicas;
}

std::set<std::string> ServiceScheduler::GetCoveredRacks() const {
  std::set<std::string> racks;
  for (const auto& [rack, id] : GetRetainedReplicas()) racks.insert(rack);
  for (const std::string& id : launching()) racks.insert(GetRack(id));
  return racks;
}

}  // namespace allot::examples
