// The API server's address and the source of credentials, from a kubeconfig or from inside a pod.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace allot::kubernetes {

// A program that prints an ExecCredential.
struct ExecPlugin {
  std::string api_version;
  std::vector<std::string> arguments;    // the command first
  std::vector<std::string> environment;  // NAME=VALUE
  bool provides_cluster_info = false;
};

// Inline data or, if there is none, a file that is read again when credentials are refreshed.
struct DataSource {
  std::string data;
  std::filesystem::path path;

  // Empty if there is neither.
  absl::StatusOr<std::string> Read() const;
};

struct ClusterConfig {
  std::string server;  // a URL without a trailing slash
  std::string tls_server_name;
  std::string proxy_url;
  bool skips_tls_verification = false;
  DataSource certificate_authority;

  DataSource token;
  DataSource client_certificate;
  DataSource client_key;
  std::optional<ExecPlugin> exec_plugin;
};

inline constexpr char kServiceAccountDirectory[] = "/var/run/secrets/kubernetes.io/serviceaccount";

// Uses the first of: `kubeconfig_path`, if not empty; the files in $KUBECONFIG; the pod's service
// account, if $KUBERNETES_SERVICE_HOST is set; ~/.kube/config.
absl::StatusOr<ClusterConfig> LoadClusterConfig(
    const std::string& kubeconfig_path,
    const std::filesystem::path& service_account_directory = kServiceAccountDirectory);

}  // namespace allot::kubernetes
