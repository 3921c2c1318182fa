// What the job service's actor does for the classes that run in it.
#pragma once

#include <absl/status/statusor.h>
#include <allot/events.h>
#include <allot/parcel.h>
#include <allot/protocol.pb.h>

#include <functional>

namespace allot::jobs {

// Every callback runs in the actor, unless the actor has ended.
class Host {
 public:
  virtual ~Host() = default;
  // The only method that other threads may call.
  virtual void Post(std::function<void()> callback) = 0;
  virtual void PostAfter(Duration delay, std::function<void()> callback) = 0;
  // Sends the request as an operator. Requests are applied in order, and none is refused as BUSY.
  virtual void CallMaster(Parcel<v1::Request> request,
                          std::function<void(const v1::Reply&)> on_reply) = 0;
};

}  // namespace allot::jobs
