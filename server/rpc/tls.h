// Loads and validates TLS files, so that an error names the file before any handshake fails.
#pragma once

#include <absl/status/statusor.h>
#include <allot/endpoint.h>

#include <string>

namespace allot {

// PEM text.
struct TlsMaterial {
  std::string ca;
  std::string cert;
  std::string key;
};

// Fails for an unreadable or non-PEM file, an expired or weak certificate, and a mismatched key.
absl::StatusOr<TlsMaterial> LoadTls(const TlsFiles& files);

}  // namespace allot
