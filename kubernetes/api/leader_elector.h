// Leader election with a coordination.k8s.io/v1 Lease.
#pragma once

#include "kubernetes/api/api_client.h"

namespace allot::kubernetes {

// The name of the Lease and of the policy ConfigMap.
inline constexpr char kObjectName[] = "allot";

// One attempt to acquire and keep the Lease. It takes a Lease that is absent, released or its own
// at once, and another holder's when the record has not changed for the Lease's duration.
class LeaderElector {
 public:
  LeaderElector(ApiClient& client, const std::string& namespace_name, std::string identity);

  // Starts the next request when it is due. Call it on each iteration of the event loop.
  void Tick();
  // Whether this process may write. False well before another replica may acquire the Lease.
  bool IsLeader() const { return has_acquired_ && !HasEnded(); }
  // The Lease was lost, or no attempt has succeeded within the renew deadline. The caller discards
  // its state and its connections, and starts again.
  bool HasEnded() const;
  // Lets another replica take over at once, and ends this attempt. No write may be in flight.
  void Release();

 private:
  void HandleLease(const ApiResponse& response);
  void WriteLease(const std::string& holder);
  void ScheduleRetry(const ApiResponse& failure);

  ApiClient& client_;
  const std::string collection_path_;
  const std::string lease_path_;
  const std::string identity_;
  JsonObject lease_;               // as last read or written; empty if it does not exist
  Clock::time_point change_time_;  // when the record was seen to change
  Clock::time_point success_time_ = Clock::now();  // the start of the last successful attempt
  std::optional<Clock::time_point> attempt_time_ = Clock::time_point();  // none during a request
  bool has_acquired_ = false;
  bool has_lost_ = false;
};

}  // namespace allot::kubernetes
