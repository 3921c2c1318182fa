#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <allot/endpoint.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace allot {
namespace {

// The XDG specification says to ignore a relative path.
std::optional<std::string> GetDirectoryFromEnvironment(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr || *value != '/') return std::nullopt;
  return value;
}

std::string GetHomeDirectory() {
  if (auto home = GetDirectoryFromEnvironment("HOME")) return *home;
  const passwd* user = getpwuid(geteuid());
  return user == nullptr ? "" : user->pw_dir;
}

bool IsHostCharacter(char c) { return absl::ascii_isalnum(c) || absl::StrContains(".-_:%", c); }

}  // namespace

absl::StatusOr<HostPort> ParseHostPort(absl::string_view text) {
  const size_t colon = text.rfind(':');
  absl::string_view host = text.substr(0, colon);
  const bool bracketed = absl::StartsWith(host, "[") && absl::EndsWith(host, "]");
  if (bracketed) host = host.substr(1, host.size() - 2);
  uint32_t port = 0;
  if (colon == absl::string_view::npos || host.empty() ||
      !std::all_of(host.begin(), host.end(), IsHostCharacter) ||
      absl::StrContains(host, ':') != bracketed ||
      !absl::SimpleAtoi(text.substr(colon + 1), &port) ||
      port > std::numeric_limits<uint16_t>::max()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "'", text,
        "' is not HOST:PORT, such as 127.0.0.1:7070 or [::1]:7070, with a port to 65535"));
  }
  return HostPort{std::string(host), static_cast<uint16_t>(port)};
}

std::string FormatHostPort(const HostPort& address) {
  return absl::StrContains(address.host, ':') ? absl::StrCat("[", address.host, "]:", address.port)
                                              : absl::StrCat(address.host, ":", address.port);
}

std::string DefaultSocketPath() {
  return GetDirectoryFromEnvironment("XDG_RUNTIME_DIR").value_or(DefaultStateFolder()) +
         "/allot.sock";
}

std::string DefaultStateFolder() {
  return GetDirectoryFromEnvironment("XDG_STATE_HOME")
             .value_or(GetHomeDirectory() + "/.local/state") +
         "/allot";
}

}  // namespace allot
