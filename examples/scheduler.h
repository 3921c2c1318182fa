// What the example schedulers share: subscribing, and knowing which of their tasks run.
#pragma once

#include <allot/catalog.h>

#include <map>
#include <optional>
#include <set>

#include "examples/peer.h"

namespace allot::examples {

struct Identity {
  std::string framework;
  std::string role;
  std::string user;
  bool preemptible = false;
  std::optional<double> failover_seconds;
};

// A constructor throws absl::BadStatusOrAccess for a size that cannot be parsed.
class Scheduler : public Peer {
 public:
  // By task id. It is built only from the master's launches, resizes and ends.
  const std::map<std::string, v1::Task>& running() const { return running_; }

 protected:
  // Without `takes_offers` it subscribes suppressed, and only asks.
  explicit Scheduler(Identity identity, bool takes_offers = true)
      : identity_(std::move(identity)), takes_offers_(takes_offers) {}

  // Called after each subscription. OnLaunch() follows for each running task.
  virtual void OnJoined() {}
  virtual void OnLaunch(const v1::Task& /*task*/) {}
  // Also for a launch that was refused, as LOST.
  virtual void OnEnded(const v1::Ended& /*ended*/) {}
  virtual void OnEviction(const v1::Eviction& /*eviction*/) {}
  // Returns the steps to accept it with, or none to decline it.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): overrides subtract from it
  virtual std::vector<v1::Step> OnOffer(const v1::Offer& /*offer*/, Resources /*offered*/) {
    return {};
  }
  virtual void OnInverseOffer(const v1::InverseOffer& /*offer*/) {}
  void OnRefusal(const v1::Event& event, const v1::Refusal& refusal) override;
  // Sends the events that move the tasks towards the desired state. Called after every change.
  virtual void ReconcileTasks() = 0;

  static v1::Step MakeLaunchStep(const std::string& task, const Resources& resources);
  Resources Parse(const std::string& text) { return catalog_.Parse(text).value(); }
  // These two send nothing that they have sent already.
  void SetOffersEnabled(bool enabled);
  void Kill(const std::string& task);

  const Identity& identity() const { return identity_; }
  const std::set<std::string>& launching() const { return launching_; }  // accepted, not confirmed
  const std::set<std::string>& killed() const { return killed_; }        // and still running

 private:
  void Join() final;
  void OnUpdates(const v1::Updates& updates) final;
  void Reconcile() final {
    if (joined_) ReconcileTasks();
  }
  void Answer(const v1::Offer& offer);

  Identity identity_;
  bool takes_offers_;
  Catalog catalog_;
  bool joined_ = false;
  std::optional<bool> are_offers_enabled_;  // as the master has been told
  Time revive_from_{0};
  std::map<std::string, v1::Task> running_;
  std::set<std::string> launching_;
  std::set<std::string> killed_;
};

}  // namespace allot::examples
