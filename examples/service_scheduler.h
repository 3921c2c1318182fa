// Keeps a number of replicas on distinct racks (the agents' attribute "rack"). When an inverse
// offer comes, it starts a replica elsewhere, then kills the old one, and then gives the agent up.
#pragma once

#include "examples/scheduler.h"

namespace allot::examples {

class ServiceScheduler : public Scheduler {
 public:
  ServiceScheduler(Identity identity, size_t replicas, const std::string& replica_size);

 private:
  void OnJoined() override { draining_agents_.clear(); }
  std::vector<v1::Step> OnOffer(const v1::Offer& offer, Resources offered) override;
  void OnInverseOffer(const v1::InverseOffer& offer) override;
  void ReconcileTasks() override;

  // Maps each rack to the replica that is kept there.
  std::map<std::string, std::string> GetRetainedReplicas() const;
  // Includes the racks of replicas that are launching.
  std::set<std::string> GetCoveredRacks() const;

  size_t replicas_;
  Resources replica_size_;
  std::set<std::string> draining_agents_;       // agents whose inverse offer is unanswered
  std::map<std::string, Time> avoided_agents_;  // agents that it has left, and until when
};

}  // namespace allot::examples
