// The master's end of a scheduler's or an agent's stream.
#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/byte_buffer.h>

#include <functional>
#include <memory>

#include "server/master_client.h"
#include "server/rpc/permissions.h"

namespace allot {

struct JoinCall {
  std::shared_ptr<grpc::ServerCompletionQueue> queue;  // of a CompletionLoop
  grpc::ServerContext context;
  // Of bytes, as gRPC would report a message that doesn't parse as the stream's orderly end.
  grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer> stream{&context};
};

// Returns at once, and keeps the call until it is over.
void ServePeer(std::shared_ptr<JoinCall> call, Permissions permissions, const MasterClient& master);

}  // namespace allot
