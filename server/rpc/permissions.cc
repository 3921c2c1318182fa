#include "server/rpc/permissions.h"

#include <absl/strings/strip.h>
#include <allot/catalog.h>

#include <algorithm>

#include "base/status.h"
#include "server/net/percent_encoding.h"

namespace allot {
namespace {

template <class... Parts>
absl::Status PermissionDeniedError(const Parts&... parts) {
  return MakeError(absl::StatusCode::kPermissionDenied, parts...);
}

}  // namespace

Permissions Permissions::Unlimited() {
  Permissions permissions("", {});
  permissions.unlimited_ = true;
  return permissions;
}

Permissions::Permissions(std::string common_name, const std::vector<std::string>& uris)
    : name_(std::move(common_name)) {
  for (absl::string_view uri : uris) {
    if (uri == "allot:operator") {
      operator_ = true;
    } else if (uri == "allot:agent") {
      agent_ = true;
    } else if (absl::ConsumePrefix(&uri, "allot:role/")) {
      roles_.push_back(PercentDecode(uri));
    } else if (absl::ConsumePrefix(&uri, "allot:group/")) {
      groups_.push_back(PercentDecode(uri));
    }
  }
}

absl::Status Permissions::AuthorizeOperator() const {
  return unlimited_ || operator_
             ? absl::OkStatus()
             : PermissionDeniedError("the certificate lacks the URI allot:operator");
}

absl::Status Permissions::AuthorizeStream() const {
  if (unlimited_) return absl::OkStatus();
  if (!agent_ && !operator_ && roles_.empty()) {
    return PermissionDeniedError("the certificate lacks the URI allot:agent or allot:role/ROLE");
  }
  return name_.empty() ? PermissionDeniedError("the certificate lacks a common name")
                       : absl::OkStatus();
}

absl::Status Permissions::AuthorizeRequest(v1::Request& request) const {
  if (request.as_operator()) return PermissionDeniedError("an operator calls Administer, not Join");
  if (unlimited_) return absl::OkStatus();
  for (v1::Event& event : *request.mutable_events()) {
    if (event.has_subscribe()) {
      ALLOT_RETURN_IF_ERROR(AuthorizeFramework(*event.mutable_subscribe()->mutable_framework()));
    } else if (event.has_update_framework()) {
      ALLOT_RETURN_IF_ERROR(
          AuthorizeFramework(*event.mutable_update_framework()->mutable_framework()));
    } else if (event.has_watch_tasks()) {
      ALLOT_RETURN_IF_ERROR(AuthorizeOperator());
    } else if (event.has_register_agent()) {
      ALLOT_RETURN_IF_ERROR(AuthorizeAgent(*event.mutable_register_agent()->mutable_agent()));
    }
  }
  return absl::OkStatus();
}

absl::Status Permissions::AuthorizeFramework(v1::Framework& framework) const {
  if (roles_.empty()) return PermissionDeniedError("the certificate lacks a URI allot:role/ROLE");
  for (const v1::Subscription& subscription : framework.roles()) {
    if (!CoversRole(subscription.role())) {
      return PermissionDeniedError(
          "the certificate has no URI allot:role/ROLE that covers the role ",
          Quoted(subscription.role()));
    }
  }
  if (framework.group().empty() && !groups_.empty()) framework.set_group(groups_.front());
  if (!framework.group().empty() && std::ranges::count(groups_, framework.group()) == 0) {
    return PermissionDeniedError("the certificate has no URI allot:group/GROUP for ",
                                 Quoted(framework.group()));
  }
  return AuthorizeName("user", *framework.mutable_user());
}

absl::Status Permissions::AuthorizeAgent(v1::AddAgent& agent) const {
  if (!agent_) return PermissionDeniedError("the certificate lacks the URI allot:agent");
  return AuthorizeName("agent", *agent.mutable_agent());
}

absl::Status Permissions::AuthorizeName(absl::string_view what, std::string& claimed) const {
  if (claimed.empty()) claimed = name_;
  if (claimed == name_) return absl::OkStatus();
  return PermissionDeniedError("the certificate is for the ", what, " ", Quoted(name_), ", not ",
                               Quoted(claimed));
}

bool Permissions::CoversRole(absl::string_view role) const {
  return std::ranges::any_of(roles_, [role](const std::string& granted) {
    absl::string_view rest = role;
    return absl::ConsumePrefix(&rest, granted) && (rest.empty() || rest.front() == '/');
  });
}

}  // namespace allot
