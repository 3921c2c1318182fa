#include <allot/grpc_server.h>
#include <allot/service.grpc.pb.h>
#include <grpc/grpc_security_constants.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>

#include <algorithm>

#include "base/status.h"
#include "server/net/sockets.h"
#include "server/rpc/completion_loop.h"
#include "server/rpc/peer_stream.h"
#include "server/rpc/tls.h"
#include "server/rpc/transport.h"

namespace allot {
namespace {

std::vector<std::string> GetPropertyValues(const grpc::AuthContext& peer, const std::string& name) {
  std::vector<std::string> values;
  for (const grpc::string_ref& value : peer.FindPropertyValues(name)) {
    values.emplace_back(value.data(), value.size());
  }
  return values;
}

Permissions GetPermissions(const grpc::ServerContextBase& context) {
  const auto peer = context.auth_context();
  if (peer == nullptr || !peer->IsPeerAuthenticated()) {
    // gRPC gives this prefix to connections added by file descriptor: those of the Unix socket.
    return context.peer().starts_with("fd:") ? Permissions::Unlimited() : Permissions("", {});
  }
  const std::vector<std::string> names = GetPropertyValues(*peer, GRPC_X509_CN_PROPERTY_NAME);
  // GetPeerIdentity() would mix DNS and e-mail names with the URIs.
  return {names.empty() ? "" : names.front(),
          GetPropertyValues(*peer, GRPC_PEER_URI_PROPERTY_NAME)};
}

// Administer waits for the disk, so it runs on gRPC's pool of threads for blocking calls.
class MasterService final
    : public v1::MasterService::WithRawMethod_Join<v1::MasterService::Service> {
 public:
  explicit MasterService(MasterClient master) : master_(std::move(master)) {}

  // Accepts Join streams until the server shuts down.
  void AcceptPeers(const std::shared_ptr<grpc::ServerCompletionQueue>& queue) {
    const auto call = std::make_shared<JoinCall>();
    call->queue = queue;
    RequestJoin(&call->context, &call->stream, queue.get(), queue.get(),
                MakeCompletionTag([this, call](bool ok) {
                  if (!ok) return;
                  AcceptPeers(call->queue);
                  ServePeer(call, GetPermissions(call->context), master_);
                }));
  }

  grpc::Status Administer(grpc::ServerContext* context, const v1::Request* request,
                          v1::Reply* reply) override {
    if (const absl::Status authorized = GetPermissions(*context).AuthorizeOperator();
        !authorized.ok()) {
      return ToGrpc(authorized);
    }
    const absl::StatusOr<Parcel<v1::Reply>> result = master_.Administer(Parcel(*request));
    if (!result.ok()) return ToGrpc(result.status());
    *reply = **result;
    if (reply->save_error().empty()) return grpc::Status::OK;
    return {grpc::StatusCode::DATA_LOSS,
            "applied, but a restart would lose it: " + reply->save_error()};
  }

 private:
  MasterClient master_;
};

class Server final : public GrpcServer {
 public:
  explicit Server(const MasterClient& master) : service_(master) {}

  ~Server() override {
    unix_listener_.reset();
    if (server_) server_->Shutdown(std::chrono::system_clock::now());
  }

  uint16_t port() const override { return port_; }

  absl::Status Start(const Master& master, const GrpcOptions& options) {
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    Configure(builder);
    if (options.tls) ALLOT_RETURN_IF_ERROR(AddTlsPort(*options.tls, builder));
    if (!options.socket.empty()) {
      ALLOT_ASSIGN_OR_RETURN(listener, UnixListener::Create(options.socket));
      unix_listener_ = std::move(listener);
    }
    ALLOT_ASSIGN_OR_RETURN(state_directory,
                           RestoreMaster(master, {options.state_folder, options.rejoin_time,
                                                  options.scenario, options.scenario_name}));
    state_directory_ = std::move(state_directory);
    auto queue = builder.AddCompletionQueue();
    server_ = builder.BuildAndStart();
    if (!server_) return absl::UnavailableError("gRPC cannot start; its log says why");
    loop_.emplace(std::move(queue), std::clamp(std::thread::hardware_concurrency() / 2, 1U, 8U));
    service_.AcceptPeers(loop_->queue());
    if (!unix_listener_) return absl::OkStatus();
    // gRPC's own listener would leave the socket's mode to the umask.
    return unix_listener_->Listen(
        [this](int fd) { grpc::AddInsecureChannelFromFd(server_.get(), fd); });
  }

 private:
  void Configure(grpc::ServerBuilder& builder) {
    builder.RegisterService(&service_);
    builder.SetMaxReceiveMessageSize(limits::kMaxRequestBytes);
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS,
                               ToMilliseconds(limits::kMaxHandshakeTime));
    // gRPC doesn't promise to apply the size limit while it inflates a message.
    builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
    builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
    for (const auto& [name, value] : kKeepaliveArguments) builder.AddChannelArgument(name, value);
  }

  absl::Status AddTlsPort(const TlsEndpoint& endpoint, grpc::ServerBuilder& builder) {
    ALLOT_ASSIGN_OR_RETURN(material, LoadTls(endpoint.files));
    // gRPC does not return why it cannot listen, and succeeds if any address of a host binds.
    ALLOT_ASSIGN_OR_RETURN(address, ProbeTcpAddress(endpoint.address));
    grpc::SslServerCredentialsOptions tls(
        GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
    tls.pem_root_certs = material.ca;
    tls.pem_key_cert_pairs.push_back({material.key, material.cert});
    builder.AddListeningPort(FormatHostPort(address), grpc::SslServerCredentials(tls), &port_);
    return absl::OkStatus();
  }

  std::unique_ptr<StateDirectory> state_directory_;
  MasterService service_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
  std::optional<CompletionLoop<grpc::ServerCompletionQueue>> loop_;
  std::unique_ptr<UnixListener> unix_listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> StartGrpcServer(const Master& master,
                                                            const GrpcOptions& options) {
  auto server = std::make_unique<Server>(MasterClient(master));
  ALLOT_RETURN_IF_ERROR(server->Start(master, options));
  return server;
}

}  // namespace allot
