// gRPC settings and status conversions that the client and the server share.
#pragma once

#include <absl/status/status.h>
#include <allot/limits.h>
#include <grpc/impl/codegen/grpc_types.h>
#include <grpcpp/support/status.h>

#include <array>
#include <chrono>
#include <utility>

namespace allot {

constexpr int ToMilliseconds(std::chrono::milliseconds time) {
  return static_cast<int>(time.count());
}

// By default gRPC stops pinging an idle stream, and disconnects a peer that keeps pinging one.
inline constexpr std::array<std::pair<const char*, int>, 5> kKeepaliveArguments = {{
    {GRPC_ARG_KEEPALIVE_TIME_MS, ToMilliseconds(limits::kKeepaliveInterval)},
    {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, ToMilliseconds(limits::kKeepaliveTimeout)},
    {GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1},
    {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
    {GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 500},
}};

// absl::StatusCode and grpc::StatusCode have the same values.
inline grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}
inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace allot
