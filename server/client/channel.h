// A client's connection to a master. It keeps gRPC's headers out of the actor code.
#pragma once

#include <absl/status/statusor.h>
#include <allot/endpoint.h>
#include <allot/parcel.h>
#include <allot/service.pb.h>

#include <functional>
#include <memory>

namespace allot {

// Called in this order from the channel's thread, and must not block. Only `closed` is always
// called.
struct StreamCallbacks {
  std::function<void()> opened;
  std::function<void(Parcel<v1::Updates>)> updates;
  std::function<void(Parcel<v1::Reply>)> reply;  // not shared yet, so it may be edited
  std::function<void(const absl::Status&)> closed;
};

// Destroying it cancels the stream, and waits for `closed`.
class ClientStream {
 public:
  virtual ~ClientStream() = default;
  virtual void Send(Parcel<v1::Request> request) = 0;
  // Tells the master, after the last request, that no more will come.
  virtual void Close() = 0;
};

// It outlives its streams. Errors name the master's address.
class Channel {
 public:
  // Doesn't connect yet. Fails for a bad TLS file.
  static absl::StatusOr<std::unique_ptr<Channel>> Create(const MasterAddress& address);
  virtual ~Channel() = default;

  virtual std::unique_ptr<ClientStream> Join(StreamCallbacks callbacks) = 0;
  virtual absl::StatusOr<v1::Reply> Administer(const v1::Request& request,
                                               std::chrono::milliseconds timeout) = 0;
};

}  // namespace allot
