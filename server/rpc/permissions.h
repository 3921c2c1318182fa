// A peer's identity and permissions, from its certificate.
#pragma once

#include <absl/status/status.h>
#include <allot/protocol.pb.h>

#include <string>
#include <vector>

namespace allot {

class Permissions {
 public:
  // Of a peer on the Unix socket, which runs as the master's own user.
  static Permissions Unlimited();
  // The URIs that count are allot:operator, allot:agent, allot:role/ROLE and allot:group/GROUP,
  // with percent escapes. With no common name, only the first does.
  Permissions(std::string common_name, const std::vector<std::string>& uris);

  // These return kPermissionDenied, with the name that the certificate lacks.
  absl::Status AuthorizeOperator() const;
  absl::Status AuthorizeStream() const;
  // Checks the identities in a stream's events, and fills in a user, group or agent id that is left
  // empty. The facade restricts a peer to the identity that it joined with.
  absl::Status AuthorizeRequest(v1::Request& request) const;

 private:
  absl::Status AuthorizeFramework(v1::Framework& framework) const;
  absl::Status AuthorizeAgent(v1::AddAgent& agent) const;
  absl::Status AuthorizeName(absl::string_view what, std::string& claimed) const;
  bool CoversRole(absl::string_view role) const;

  bool unlimited_ = false;
  bool operator_ = false;
  bool agent_ = false;
  std::string name_;
  std::vector<std::string> roles_;
  std::vector<std::string> groups_;
};

}  // namespace allot
