// Tokens and certificates, which expire and are rotated.
#pragma once

#include "kubernetes/api/clock.h"
#include "kubernetes/api/kubeconfig.h"

namespace allot::kubernetes {

// What is not configured is empty.
struct Credentials {
  std::string token;
  // In PEM.
  std::string certificate_authority;
  std::string client_certificate;
  std::string client_key;
};

class CredentialProvider {
 public:
  // Fails if the credentials cannot be loaded.
  static absl::StatusOr<CredentialProvider> Create(ClusterConfig config);

  const ClusterConfig& config() const { return config_; }

  // Reads files again each minute, and runs a plugin again shortly before its credentials expire.
  // If that fails, it logs the cause and returns the previous credentials.
  const Credentials& GetCredentials();
  // After a 401 response: reloads at the next call, but at most once a second.
  void Invalidate() { expiry_time_ = std::min(expiry_time_, load_time_ + std::chrono::seconds(1)); }

 private:
  explicit CredentialProvider(ClusterConfig config) : config_(std::move(config)) {}

  absl::Status Load();
  // Returns the time until the plugin must run again.
  absl::StatusOr<Clock::duration> RunExecPlugin(Credentials& credentials) const;

  ClusterConfig config_;
  Credentials credentials_;
  Clock::time_point load_time_;
  Clock::time_point expiry_time_;
};

}  // namespace allot::kubernetes
