#include "server/rpc/tls.h"

#include <absl/strings/str_cat.h>
#include <allot/limits.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <memory>
#include <vector>

#include "base/status.h"
#include "server/files.h"

namespace allot {
namespace {

template <class Object>
using OpenSslPtr = std::unique_ptr<Object, void (*)(Object*)>;

// Keeps OpenSSL from prompting for a password at the terminal.
int RefusePassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) {
  return -1;
}

OpenSslPtr<BIO> OpenMemoryBio(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_vfree};
}

std::vector<OpenSslPtr<X509>> ParseCertificates(const std::string& pem) {
  const OpenSslPtr<BIO> input = OpenMemoryBio(pem);
  std::vector<OpenSslPtr<X509>> certificates;
  while (X509* certificate = PEM_read_bio_X509(input.get(), nullptr, RefusePassword, nullptr)) {
    certificates.emplace_back(certificate, X509_free);
  }
  return certificates;
}

// Applies the system's security level to the key size and the signature algorithm, as gRPC will.
absl::Status CheckStrength(const std::string& path, X509* certificate) {
  const OpenSslPtr<SSL_CTX> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  if (!context || SSL_CTX_add1_chain_cert(context.get(), certificate) == 1) return absl::OkStatus();
  return InvalidArgumentError(
      path, " is too weak for OpenSSL's security level ", SSL_CTX_get_security_level(context.get()),
      ": it has a ", EVP_PKEY_get_bits(X509_get0_pubkey(certificate)),
      "-bit key and the signature ", OBJ_nid2sn(X509_get_signature_nid(certificate)),
      "; use RSA of at least 2048 bits or ECDSA P-256, with SHA-256");
}

absl::Status ValidateTlsMaterial(const TlsFiles& files, const TlsMaterial& material) {
  const auto authorities = ParseCertificates(material.ca);
  const auto chain = ParseCertificates(material.cert);
  const OpenSslPtr<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(OpenMemoryBio(material.key).get(), nullptr, RefusePassword, nullptr),
      EVP_PKEY_free);
  if (authorities.empty()) return InvalidArgumentError(files.ca, " is not a PEM certificate");
  if (chain.empty()) return InvalidArgumentError(files.cert, " is not a PEM certificate");
  if (!key) return InvalidArgumentError(files.key, " is not an unencrypted PEM key");
  if (X509_check_private_key(chain.front().get(), key.get()) != 1) {
    return InvalidArgumentError(files.key, " is not the key of ", files.cert);
  }
  if (X509_cmp_current_time(X509_get0_notAfter(chain.front().get())) < 0) {
    return InvalidArgumentError(files.cert, " has expired");
  }
  for (const auto& certificate : chain) {
    ALLOT_RETURN_IF_ERROR(CheckStrength(files.cert, certificate.get()));
  }
  // One usable authority is enough.
  absl::Status status;
  for (const auto& authority : authorities) {
    status = CheckStrength(files.ca, authority.get());
    if (status.ok()) break;
  }
  return status;
}

}  // namespace

absl::StatusOr<TlsMaterial> LoadTls(const TlsFiles& files) {
  TlsMaterial material;
  for (const auto& [path, text] : {std::pair{&files.ca, &material.ca},
                                   {&files.cert, &material.cert},
                                   {&files.key, &material.key}}) {
    ALLOT_ASSIGN_OR_RETURN(read, ReadFile(*path, limits::kMaxPemBytes));
    *text = std::move(read);
  }
  absl::Status validation = ValidateTlsMaterial(files, material);
  ERR_clear_error();
  if (!validation.ok()) return validation;
  return material;
}

}  // namespace allot
