#include "kubernetes/api/credentials.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <glog/logging.h>

#include "base/status.h"
#include "kubernetes/api/json.h"
#include "kubernetes/api/subprocess.h"

namespace allot::kubernetes {

absl::StatusOr<CredentialProvider> CredentialProvider::Create(ClusterConfig config) {
  CredentialProvider provider(std::move(config));
  ALLOT_RETURN_IF_ERROR(provider.Load());
  return provider;
}

const Credentials& CredentialProvider::GetCredentials() {
  if (Clock::now() < expiry_time_) return credentials_;
  if (const absl::Status status = Load(); !status.ok()) {
    LOG(WARNING) << "Cannot refresh the credentials: " << status.message();
    load_time_ = Clock::now();
    expiry_time_ = load_time_ + std::chrono::seconds(10);
  }
  return credentials_;
}

absl::Status CredentialProvider::Load() {
  ALLOT_ASSIGN_OR_RETURN(token, config_.token.Read());
  ALLOT_ASSIGN_OR_RETURN(authority, config_.certificate_authority.Read());
  ALLOT_ASSIGN_OR_RETURN(certificate, config_.client_certificate.Read());
  ALLOT_ASSIGN_OR_RETURN(key, config_.client_key.Read());
  Credentials credentials{token, authority, certificate, key};
  Clock::duration lifetime = std::chrono::minutes(1);
  if (config_.exec_plugin && token.empty() && certificate.empty()) {
    ALLOT_ASSIGN_OR_RETURN(plugin_lifetime, RunExecPlugin(credentials));
    lifetime = plugin_lifetime;
  }
  absl::StripAsciiWhitespace(&credentials.token);
  if (std::ranges::any_of(credentials.token, absl::ascii_iscntrl)) {
    return InvalidArgumentError("the token contains a line break or another control character");
  }
  credentials_ = std::move(credentials);
  load_time_ = Clock::now();
  expiry_time_ = load_time_ + lifetime;
  return absl::OkStatus();
}

absl::StatusOr<Clock::duration> CredentialProvider::RunExecPlugin(Credentials& credentials) const {
  const ExecPlugin& plugin = *config_.exec_plugin;
  JsonObject spec{{"interactive", false}};
  if (plugin.provides_cluster_info) {
    spec["cluster"] = {
        {"server", config_.server},
        {"tls-server-name", config_.tls_server_name},
        {"insecure-skip-tls-verify", config_.skips_tls_verification},
        {"certificate-authority-data", absl::Base64Escape(credentials.certificate_authority)}};
  }
  const Json input{{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}};
  std::vector<std::string> environment = plugin.environment;
  environment.push_back("KUBERNETES_EXEC_INFO=" + boost::json::serialize(input));
  ALLOT_ASSIGN_OR_RETURN(output, RunSubprocess(plugin.arguments, std::move(environment)));

  const Json document = ParseJson(output).value_or(nullptr);
  const JsonView status = JsonView(document)["status"];
  credentials.token = status["token"].AsString();
  credentials.client_certificate = status["clientCertificateData"].AsString();
  credentials.client_key = status["clientKeyData"].AsString();
  if (credentials.token.empty() && credentials.client_key.empty()) {
    return InvalidArgumentError(plugin.arguments[0], " printed no ExecCredential with ",
                                "status.token or status.clientKeyData");
  }
  const absl::Time expiry = status["expirationTimestamp"].AsTime().value_or(absl::InfiniteFuture());
  return absl::ToChronoSeconds(
      std::clamp(expiry - absl::Now() - absl::Seconds(10), absl::Seconds(1), absl::Hours(24)));
}

}  // namespace allot::kubernetes
